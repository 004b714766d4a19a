// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/band_splitter.h"

#include <gnuradio/fft/fft.h>

#include <algorithm>
#include <mutex>

namespace gr::flcss::kernel {

static fftwf_complex* for_fftw(std::complex<float>* data)
{
    return reinterpret_cast<fftwf_complex*>(data);
}

band_splitter::band_splitter(int channels, int bands, int chunk)
    : d_blocks(chunk), d_spectra(channels * chunk)
{
    const std::lock_guard lock(gr::fft::planner::mutex());
    const fftwf_iodim block{ bands, 1, 1 }, blocks{ chunk / bands, bands, bands };
    auto *in = for_fftw(d_blocks.data()), *out = for_fftw(d_spectra.data());
    d_plan = fftwf_plan_guru_dft(1, &block, 1, &blocks, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
}

band_splitter::~band_splitter()
{
    const std::lock_guard lock(gr::fft::planner::mutex());
    fftwf_destroy_plan(d_plan);
}

auto band_splitter::split(size_t channel, const complex* samples, size_t count, complex pivot)
    -> const complex*
{
    const auto end = std::transform(
        samples, samples + count, d_blocks.begin(), [=](complex x) { return x - pivot; });
    std::fill(end, d_blocks.end(), 0);
    complex* spectra = &d_spectra[channel * d_blocks.size()];
    fftwf_execute_dft(d_plan, for_fftw(d_blocks.data()), for_fftw(spectra));
    return spectra;
}

} // namespace gr::flcss::kernel
