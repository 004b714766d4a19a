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

// Complex arrays are read as floats here, and the real arrays beside them have each value twice.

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

//! The sum of (spectrum - mean * response)^2 from \p first to \p last, of \p size floats.
float power_of(const float* spectrum,
               const float* response,
               size_t size,
               size_t first,
               size_t last,
               std::complex<float> mean)
{
    const hn::ScalableTag<float> d;
    const auto means = hn::OddEven(hn::Set(d, mean.imag()), hn::Set(d, mean.real()));
    const auto without_mean = [&](size_t i) {
        return hn::NegMulAdd(means, hn::LoadU(d, response + i), hn::LoadU(d, spectrum + i));
    };
    auto sums = hn::Zero(d);
    size_t i = first;
    for (; i + hn::Lanes(d) <= last; i += hn::Lanes(d))
        sums = hn::MulAdd(without_mean(i), without_mean(i), sums);
    const size_t at = std::min(i, size - hn::Lanes(d));
    const auto own = hn::AndNot(hn::FirstN(d, i - at), hn::FirstN(d, last - at));
    const auto rest = hn::IfThenElseZero(own, without_mean(at));
    return hn::GetLane(hn::SumOfLanes(d, hn::MulAdd(rest, rest, sums)));
}

} // namespace gr::flcss::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(multiply);
HWY_EXPORT(power_of);

struct subband_energy::transform {
    transform(size_t subbands, size_t window)
        : fft(window), taper(2 * window), response(2 * window), edges(subbands + 1)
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
        for (size_t i = 0; i < 2 * window; i++)
            response[i] = fft.get_outbuf()[i / 2].real();
        for (size_t band = 0; band <= subbands; band++)
            edges[band] = std::ceil((band - subbands / 2.0) * window / subbands);
    }

    gr::fft::fft_complex_fwd fft;
    volk::vector<float> taper;
    volk::vector<float> response; // the taper's spectrum, which is that of a mean of 1
    std::vector<long> edges;      // each sub-band's first bin, counted from the centre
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
    const auto power = [&](long first, long last) {
        return HWY_DYNAMIC_DISPATCH(power_of)(
            spectrum, own.response.data(), 2 * d_window, 2 * first, 2 * last, dc);
    };
    for (size_t band = 0; band < d_subbands; band++) {
        const long first = own.edges[band], last = own.edges[band + 1];
        const float below = first < 0 ? power(d_window + first, d_window + std::min(last, 0L)) : 0;
        const float above = last > 0 ? power(std::max(first, 0L), last) : 0;
        energies[band] = (below + above) / (last - first);
    }
    if (mean)
        *mean = dc;
    reset();
}

} // namespace gr::flcss::kernel
#endif
