// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <stdexcept>

namespace py = pybind11;
using namespace py::literals;

//! A NumPy array, converted if need be to the type and order that a kernel reads.
template <typename T>
using dense = py::array_t<T, py::array::c_style | py::array::forcecast>;

//! Raises what a constructor refuses as InputError, like any other mistake of the user's.
inline void raise_input_errors()
{
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(thrown);
        } catch (const std::invalid_argument& error) {
            const auto type = py::module_::import("gnuradio.flcss.errors").attr("InputError");
            PyErr_SetString(type.ptr(), error.what());
        }
    });
}
