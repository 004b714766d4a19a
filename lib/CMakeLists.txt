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

if(SKBUILD)
    install(TARGETS gnuradio-flcss DESTINATION ${library_dir})
else()
    install(TARGETS gnuradio-flcss EXPORT flcss DESTINATION ${library_dir})
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
    set(config_dir ${library_dir}/cmake/gnuradio-flcss)
    install(EXPORT flcss NAMESPACE gnuradio:: FILE gnuradio-flcssTargets.cmake
            DESTINATION ${config_dir})
    install(FILES gnuradio-flcssConfig.cmake DESTINATION ${config_dir})
endif()
