// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>
#include <cstddef>

// What covariance.cc's code for each instruction set shares with the rest of it.
namespace gr::flcss::kernel {

struct chunk {
    const std::complex<float>* const* samples;
    const std::complex<float>* pivots; // subtracted from each channel
    size_t channels;
    size_t count; // at least a vector; with bands, whole vectors and whole spectra
    size_t bands; // sample t belongs to band t % bands
    bool replace; // whether to start the partial sums afresh
};

//! Where the sum of x_i conj(x_j) is kept, for i <= j. The sum of x_j itself follows, at i = j + 1.
constexpr size_t entry(size_t i, size_t j) { return j * (j + 3) / 2 + i; }

} // namespace gr::flcss::kernel
