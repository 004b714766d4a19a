// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/simd.h"

#include <gnuradio/fft/fft.h>
#include <gnuradio/flcss/kernel/subband_energy.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/subband_energy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void multiply(const float* HWY_RESTRICT a,
              const float* HWY_RESTRICT b,
              size_t size,
              float* HWY_RESTRICT out)
{
    for (size_t i = 0; i < size; i++)
        out[i] = a[i] * b[i];
}

//! Writes |bin - mean * response|^2 for \p count bins.
void powers(const float* HWY_RESTRICT bins,
            const float* HWY_RESTRICT response,
            size_t count,
            float mean_real,
            float mean_imag,
            float* HWY_RESTRICT out)
{
    for (size_t i = 0; i < count; i++) {
        const float real = bins[2 * i] - mean_real * response[i];
        const float imag = bins[2 * i + 1] - mean_imag * response[i];
        out[i] = real * real + imag * imag;
    }
}

//! The means of \p values between successive edges. A vector is read beyond the last.
void means(const float* values, const uint32_t* edges, size_t count, float* out)
{
    const hn::ScalableTag<float> d;
    for (size_t band = 0; band < count; band++) {
        size_t i = edges[band];
        const size_t last = edges[band + 1];
        auto sums = hn::Zero(d);
        for (; i + hn::Lanes(d) < last; i += hn::Lanes(d))
            sums = hn::Add(sums, hn::LoadU(d, values + i));
        sums = hn::Add(sums, hn::IfThenElseZero(hn::FirstN(d, last - i), hn::LoadU(d, values + i)));
        out[band] = hn::GetLane(hn::SumOfLanes(d, sums)) / (edges[band + 1] - edges[band]);
    }
}

} // namespace gr::flcss::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(multiply);
HWY_EXPORT(powers);
HWY_EXPORT(means);

struct subband_energy::transform {
    transform(size_t subbands, size_t window)
        : fft(window), taper(2 * window), response(window), powers(window + widest_vector),
          edges(subbands + 1)
    {
        // A ramp of four times the sub-bands confines a signal to its own and the next.
        const double ramp = std::min(4.0 * subbands, window / 8.0);
        std::vector<double> shape(window);
        for (size_t i = 0; i < window; i++)
            shape[i] = 0.5 - 0.5 * std::cos(M_PI * std::min(std::min(i, window - i) / ramp, 1.0));
        const double norm = std::inner_product(shape.begin(), shape.end(), shape.begin(), 0.0);
        for (size_t i = 0; i < window; i++)
            fft.get_inbuf()[i] = taper[2 * i] = taper[2 * i + 1] = shape[i] / std::sqrt(norm);
        fft.execute();
        for (size_t i = 0; i < window; i++)
            response[i] = fft.get_outbuf()[i].real();
        for (size_t band = 0; band <= subbands; band++)
            edges[band] = window / 2 + std::ceil((band - subbands / 2.0) * window / subbands);
    }

    gr::fft::fft_complex_fwd fft;
    volk::vector<float> taper;    // each value twice, for a sample's two parts
    volk::vector<float> response; // the taper's spectrum, which is that of a mean of 1
    volk::vector<float> powers;   // of the bins, lowest frequency first
    std::vector<uint32_t> edges;  // each sub-band's first
};

subband_energy::subband_energy(int subbands, long window) : d_subbands(subbands), d_window(window)
{
    using std::to_string;
    if (subbands < 2 || subbands > max_subbands)
        throw std::invalid_argument("There must be 2 to " + to_string(max_subbands) +
                                    " sub-bands, not " + to_string(subbands) + ".");
    if (window < min_bins * subbands || window > max_window)
        throw std::invalid_argument(
            "For " + to_string(subbands) + " sub-bands a window must have " +
            to_string(min_bins * subbands) + " to " + to_string(max_window) + " samples, not " +
            to_string(window) + ".");
    d_transform = std::make_unique<transform>(subbands, window);
}

subband_energy::~subband_energy() = default;

void subband_energy::add(const complex* const* channels, size_t first, size_t count)
{
    const auto* in = reinterpret_cast<const float*>(channels[0] + first);
    auto* out = reinterpret_cast<float*>(d_transform->fft.get_inbuf() + d_filled);
    HWY_DYNAMIC_DISPATCH(multiply)(in, &d_transform->taper[2 * d_filled], 2 * count, out);
    d_filled += count;
}

void subband_energy::finish(float* energies, complex* mean)
{
    transform& own = *d_transform;
    own.fft.execute();
    const complex dc = own.fft.get_outbuf()[0] / own.response[0];
    const auto* spectrum = reinterpret_cast<const float*>(own.fft.get_outbuf());
    const auto write = [&](size_t first, size_t count, float* out) {
        HWY_DYNAMIC_DISPATCH(powers)(
            spectrum + 2 * first, &own.response[first], count, dc.real(), dc.imag(), out);
    };
    const size_t below = d_window / 2; // bins of negative frequency
    write(d_window - below, below, own.powers.data());
    write(0, d_window - below, &own.powers[below]);
    HWY_DYNAMIC_DISPATCH(means)(own.powers.data(), own.edges.data(), d_subbands, energies);
    if (mean)
        *mean = dc;
    reset();
}

} // namespace gr::flcss::kernel
#endif
