# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB sources CONFIGURE_DEPENDS *.cc kernel/*.cc)
add_library(gnuradio-flcss SHARED ${sources})
target_include_directories(
    gnuradio-flcss
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE . # Highway includes a kernel's source again for each instruction set.
)
target_link_libraries(
    gnuradio-flcss
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE gnuradio::gnuradio-fft PkgConfig::fftw hwy::hwy Eigen3::Eigen)
target_compile_options(gnuradio-flcss PRIVATE -O3 -fno-math-errno
                       $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules>) # inline complex products

if(ENABLE_SANITIZERS)
    set(checks -fsanitize=address,undefined,float-cast-overflow)
    target_compile_options(gnuradio-flcss PRIVATE ${checks} -fno-sanitize-recover=all -O1 -g1)
    target_link_options(gnuradio-flcss PRIVATE ${checks})
endif()

if(SKBUILD)
    install(TARGETS gnuradio-flcss DESTINATION ${library_dir})
else()
    install(TARGETS gnuradio-flcss EXPORT flcss DESTINATION ${library_dir})
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
    set(config_dir ${library_dir}/cmake/gnuradio-flcss)
    install(EXPORT flcss NAMESPACE gnuradio:: FILE gnuradio-flcssTargets.cmake
            DESTINATION ${config_dir})
    include(CMakePackageConfigHelpers)
    set(version_file ${CMAKE_CURRENT_BINARY_DIR}/gnuradio-flcssConfigVersion.cmake)
    write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
    install(FILES gnuradio-flcssConfig.cmake ${version_file} DESTINATION ${config_dir})
endif()
