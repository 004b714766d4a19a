# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.22)

file(STRINGS python/flcss/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(gr-flcss VERSION ${version} LANGUAGES C CXX)

option(ENABLE_TESTING "Build the software radios that the tests use" OFF)
option(ENABLE_SANITIZERS "Build the library with AddressSanitizer and UBSan" OFF)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra)

find_package(Gnuradio 3.10 REQUIRED COMPONENTS fft)
set(PYBIND11_NOPYTHON ON) # GNU Radio has found the Python that it was built for.
find_package(pybind11 2.10 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
find_package(hwy 1.0 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)

# A wheel keeps the library beside its modules; any other build follows GNU Radio's layout.
if(SKBUILD)
    set(package_dir gnuradio/flcss)
    set(library_dir ${package_dir})
    set(data_dir ${SKBUILD_DATA_DIR}/share)
else()
    include(GNUInstallDirs)
    set(package_dir ${GR_PYTHON_DIR}/gnuradio/flcss)
    set(library_dir ${CMAKE_INSTALL_LIBDIR})
    set(data_dir ${CMAKE_INSTALL_DATADIR})
    install(PROGRAMS apps/flcss TYPE BIN)
endif()

add_subdirectory(lib)
add_subdirectory(python/flcss)
install(DIRECTORY grc/ DESTINATION ${data_dir}/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION ${data_dir}/gnuradio/examples/flcss)

if(ENABLE_TESTING)
    add_subdirectory(tests/software_radio)
endif()
