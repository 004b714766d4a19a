// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/simd.h"

#include <gnuradio/flcss/kernel/wigner_ville.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/wigner_ville.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

std::complex<float> mean_of(const std::complex<float>* x, size_t window)
{
    const hn::ScalableTag<float> d;
    auto reals = hn::Zero(d), imags = hn::Zero(d);
    size_t t = 0;
    for (; t + hn::Lanes(d) <= window; t += hn::Lanes(d)) {
        hn::Vec<decltype(d)> real, imag;
        hn::LoadInterleaved2(d, reinterpret_cast<const float*>(x + t), real, imag);
        reals = hn::Add(reals, real), imags = hn::Add(imags, imag);
    }
    std::complex sum(hn::GetLane(hn::SumOfLanes(d, reals)), hn::GetLane(hn::SumOfLanes(d, imags)));
    for (; t < window; t++)
        sum += x[t];
    return sum / float(window);
}

//! Writes each sample twice: real and imaginary parts forwards, then both backwards, in four
//! planes. Both factors of consecutive lags then lie side by side.
void double_samples(
    const std::complex<float>* x, size_t window, bool remove_mean, float* held, size_t plane)
{
    const hn::ScalableTag<float> d;
    const auto mean = remove_mean ? mean_of(x, window) : 0;
    const size_t step = hn::Lanes(d) / 2;
    size_t t = 0;
    for (; t + step <= window; t += step) {
        const auto pairs = hn::LoadU(d, reinterpret_cast<const float*>(x + t));
        const auto real = hn::Sub(hn::DupEven(pairs), hn::Set(d, mean.real()));
        const auto imag = hn::Sub(hn::DupOdd(pairs), hn::Set(d, mean.imag()));
        const size_t back = 2 * (window - t - step);
        hn::StoreU(real, d, held + 2 * t);
        hn::StoreU(imag, d, held + plane + 2 * t);
        hn::StoreU(hn::Reverse(d, real), d, held + 2 * plane + back);
        hn::StoreU(hn::Reverse(d, imag), d, held + 3 * plane + back);
    }
    for (; t < window; t++) {
        const auto value = x[t] - mean;
        const size_t back = 2 * (window - t - 1);
        std::fill_n(held + 2 * t, 2, value.real());
        std::fill_n(held + plane + 2 * t, 2, value.imag());
        std::fill_n(held + 2 * plane + back, 2, value.real());
        std::fill_n(held + 3 * plane + back, 2, value.imag());
    }
}

//! Adds to each row of \p sums its mean products by lag: the real parts, then the imaginary.
void add_lag_products(const float* held, size_t plane, size_t window, size_t size, float* sums)
{
    const hn::ScalableTag<float> d;
    for (size_t row = 0, lags = size / 2; row < size; row++, sums += size) {
        const size_t first = row * window / size, last = (row + 1) * window / size;
        const auto share = hn::Set(d, 1.0f / (last - first));
        for (size_t lag = 0; lag < lags; lag += hn::Lanes(d)) {
            auto rr = hn::Zero(d), ii = rr, ir = rr, ri = rr;
            for (size_t t = first; t < last; t++) {
                const float* later = held + 2 * t + 1 + lag;
                const float* earlier = held + 2 * plane + 2 * (window - t - 1) + lag;
                const auto a = hn::LoadU(d, later), b = hn::LoadU(d, later + plane);
                const auto p = hn::LoadU(d, earlier), q = hn::LoadU(d, earlier + plane);
                rr = hn::MulAdd(a, p, rr), ii = hn::MulAdd(b, q, ii);
                ir = hn::MulAdd(b, p, ir), ri = hn::MulAdd(a, q, ri);
            }
            float *real = sums + lag, *imag = real + lags;
            hn::StoreU(hn::MulAdd(hn::Add(rr, ii), share, hn::LoadU(d, real)), d, real);
            hn::StoreU(hn::MulAdd(hn::Sub(ir, ri), share, hn::LoadU(d, imag)), d, imag);
        }
    }
}

//! The product of two square matrices, four rows at a time. At these sizes it beats an FFT.
void transform_rows(const float* sums, const float* transform, size_t size, float* image)
{
    const hn::ScalableTag<float> d;
    for (size_t row = 0; row < size; row += 4, sums += 4 * size, image += 4 * size)
        for (size_t bin = 0; bin < size; bin += hn::Lanes(d)) {
            hn::Vec<decltype(d)> totals[] = { hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d) };
            for (size_t i = 0; i < size; i++) {
                const auto weights = hn::LoadU(d, transform + i * size + bin);
                for (size_t r = 0; r < 4; r++)
                    totals[r] = hn::MulAdd(hn::Set(d, sums[r * size + i]), weights, totals[r]);
            }
            for (size_t r = 0; r < 4; r++)
                hn::StoreU(totals[r], d, image + r * size + bin);
        }
}

} // namespace HWY_NAMESPACE
} // namespace gr::flcss::kernel
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(double_samples);
HWY_EXPORT(add_lag_products);
HWY_EXPORT(transform_rows);

wigner_ville::wigner_ville(int channels, long window, int size, bool remove_mean)
    : d_channels(channels), d_window(window), d_size(size), d_remove_mean(remove_mean)
{
    if (size < 32 || size > 256 || size % 32)
        throw std::invalid_argument("A Wigner-Ville image has a side of 32, 64, ... 256, not " +
                                    std::to_string(size) + ".");
    if (channels < 1 || window < size || window > max_samples / channels)
        throw std::invalid_argument("A Wigner-Ville window has at least " + std::to_string(size) +
                                    " samples, and at most 65536 over all channels, not " +
                                    std::to_string(channels) + " x " + std::to_string(window) +
                                    "; change the window.");
    // Each plane ends in zeros, for the lags that reach beyond the window.
    d_held.resize(4 * (2 * d_window + d_size));
    d_sums.resize(d_size * d_size);
    d_transform.resize(d_size * d_size);
    for (int lag = 0; lag < size / 2; lag++)
        for (int bin = 0; bin < size; bin++) {
            // A negative lag is the conjugate of its positive one.
            const auto weight =
                std::polar((lag ? 2.0 : 1.0) / channels, 2 * M_PI * lag * (bin - size / 2) / size);
            d_transform[lag * size + bin] = weight.real();
            d_transform[(lag + size / 2) * size + bin] = weight.imag();
        }
}

void wigner_ville::operator()(const std::complex<float>* samples, float* image)
{
    const size_t plane = d_held.size() / 4;
    std::fill(d_sums.begin(), d_sums.end(), 0);
    for (size_t channel = 0; channel < d_channels; channel++, samples += d_window) {
        HWY_DYNAMIC_DISPATCH(double_samples)(
            samples, d_window, d_remove_mean, d_held.data(), plane);
        HWY_DYNAMIC_DISPATCH(add_lag_products)(
            d_held.data(), plane, d_window, d_size, d_sums.data());
    }
    HWY_DYNAMIC_DISPATCH(transform_rows)(d_sums.data(), d_transform.data(), d_size, image);
}

} // namespace gr::flcss::kernel
#endif
