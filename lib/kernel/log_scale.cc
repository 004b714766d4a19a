// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/log_scale.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/log_scale.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

//! Replaces the zero-padded matrix in \p data by its scaled magnitudes, or returns false.
bool scale_in_place(float* data, size_t channels, float factor)
{
    const hn::ScalableTag<float> d;
    const size_t size = channels * channels, diagonal_step = channels + 1;
    float power = 0;
    for (size_t i = 0; i < size; i += diagonal_step)
        power = std::max(power, data[2 * i]);

    // In units of the largest power, squares neither overflow nor vanish.
    const auto unit = hn::Set(d, 1 / power);
    auto largest = hn::Zero(d), sums = hn::Zero(d);
    for (size_t i = 0; i < size; i += hn::Lanes(d)) {
        hn::Vec<decltype(d)> real, imag;
        hn::LoadInterleaved2(d, data + 2 * i, real, imag);
        real = hn::Mul(real, unit), imag = hn::Mul(imag, unit);
        const auto magnitude = hn::Sqrt(hn::MulAdd(real, real, hn::Mul(imag, imag)));
        hn::StoreU(magnitude, d, data + i);
        largest = hn::Max(largest, magnitude);
        sums = hn::Add(sums, magnitude);
    }
    float off_diagonal = hn::GetLane(hn::SumOfLanes(d, sums));
    if (!std::isfinite(off_diagonal))
        return false;
    for (size_t i = 0; i < size; i += diagonal_step)
        off_diagonal -= data[i];

    const float gain = 1 / (factor * std::max(off_diagonal / (size - channels), 1e-6f));
    const auto norm = hn::Set(d, 1 / std::log1p(gain * hn::GetLane(hn::MaxOfLanes(d, largest))));
    for (size_t i = 0; i < size; i += hn::Lanes(d)) {
        const auto logarithm = hn::Log1p(d, hn::Mul(hn::LoadU(d, data + i), hn::Set(d, gain)));
        hn::StoreU(hn::Mul(logarithm, norm), d, data + i);
    }
    return true;
}

} // namespace HWY_NAMESPACE
} // namespace gr::flcss::kernel
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(scale_in_place);

constexpr size_t widest_vector = 64; // floats

log_scale::log_scale(int channels, float factor) : d_channels(channels), d_factor(factor)
{
    if (channels < 2 || channels > 64)
        throw std::invalid_argument("Log scaling compares 2 to 64 channels, not " +
                                    std::to_string(channels) + ".");
    if (!(factor >= 1e-6f && factor <= 1e6f))
        throw std::invalid_argument("The factor of log scaling must lie between 1e-6 and 1e6.");
    d_scratch.resize(2 * (d_channels * d_channels + widest_vector));
}

void log_scale::operator()(const std::complex<float>* covariance, float* out)
{
    const size_t size = d_channels * d_channels;
    const auto* parts = reinterpret_cast<const float*>(covariance);
    std::fill(std::copy_n(parts, 2 * size, d_scratch.begin()), d_scratch.end(), 0);
    if (HWY_DYNAMIC_DISPATCH(scale_in_place)(d_scratch.data(), d_channels, d_factor))
        std::copy_n(d_scratch.data(), size, out);
    else
        std::fill_n(out, size, NAN);
}

} // namespace gr::flcss::kernel
#endif
