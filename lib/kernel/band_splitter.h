// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <fftw3.h>
#include <volk/volk_alloc.hh>

#include <complex>

namespace gr::flcss::kernel {

//! Cuts a chunk of samples into blocks and transforms each. GNU Radio's own FFT class makes one
//! call a block, which at these lengths costs more than the transform.
class band_splitter
{
public:
    using complex = std::complex<float>;

    band_splitter(int channels, int bands, int chunk);
    band_splitter(const band_splitter&) = delete;
    ~band_splitter();

    //! The spectra, one after another, of \p count samples less \p pivot, padded with zeros.
    //! They last until the next call for the same \p channel.
    const complex* split(size_t channel, const complex* samples, size_t count, complex pivot);

private:
    volk::vector<complex> d_blocks, d_spectra;
    fftwf_plan d_plan;
};

} // namespace gr::flcss::kernel
