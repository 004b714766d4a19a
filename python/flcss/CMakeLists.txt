# SPDX-License-Identifier: GPL-3.0-or-later

# pybind11 shares types only between modules with the same ABI tag, and some builds of GNU Radio
# (conda-forge's) blank a part of theirs.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blanks_abi_tag REGEX "PYBIND11_BUILD_ABI=\"\"")
if(blanks_abi_tag)
    add_compile_definitions(PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()

cmake_path(ABSOLUTE_PATH package_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from)
cmake_path(ABSOLUTE_PATH library_dir BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE to)
file(RELATIVE_PATH from_package ${from} ${to})

foreach(module kernels blocks)
    file(GLOB sources CONFIGURE_DEPENDS bindings/${module}/*.cc)
    add_library(_${module} MODULE bindings/${module}.cc ${sources})
    target_include_directories(_${module} PRIVATE bindings)
    target_link_libraries(_${module} PRIVATE gnuradio-flcss pybind11::headers Python::Module)
    target_compile_options(_${module} PRIVATE -O1) # Glue gains nothing from a slower build.
    set_target_properties(_${module} PROPERTIES PREFIX "" INSTALL_RPATH "$ORIGIN/${from_package}")
    install(TARGETS _${module} DESTINATION ${package_dir})
endforeach()

install(
    DIRECTORY ./
    DESTINATION ${package_dir}
    FILES_MATCHING
    PATTERN *.py
    PATTERN *.onnx
    PATTERN bindings EXCLUDE
    PATTERN __pycache__ EXCLUDE)
