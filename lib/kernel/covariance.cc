// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/band_splitter.h"
#include "kernel/covariance_chunk.h"
#include "kernel/simd.h"

#include <gnuradio/flcss/kernel/covariance.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/covariance.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Tiles of 2 x 2 channels sum their products over a chunk of samples, each lane for itself. A tile
// on the diagonal also splits its two channels into real and imaginary vectors, and leaves them in
// the L1 cache for the other tiles. Lanes are added up only at the end, into doubles.

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using complex = std::complex<float>;
constexpr hn::CappedTag<float, widest_vector> d;
using vector = hn::Vec<decltype(d)>;
constexpr size_t lanes = hn::MaxLanes(d);
constexpr bool few_registers = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3; // 16, where others have 32

//! A vector of complex numbers in memory. In registers the parts stay apart, as GCC would copy a
//! struct of vectors through the stack.
struct parts {
    vector re, im;
};

//! Stops GCC from loading a vector again for each use, which can halve the speed.
HWY_INLINE vector once(vector v)
{
#if HWY_TARGET <= HWY_SSE4 && HWY_ARCH_X86
    asm("" : "+v"(v.raw));
#endif
    return v;
}

//! Turns two vectors of samples into their real and imaginary parts, and back. The parts are not in
//! the samples' order, which would take slow shuffles across a register.
HWY_INLINE void transpose(vector& first, vector& second)
{
    const vector evens = hn::OddEven(hn::DupEven(second), first);
    second = hn::OddEven(second, hn::DupOdd(first));
    first = evens;
}

HWY_INLINE void save(parts& to, vector re, vector im, bool replace)
{
    to.re = replace ? re : to.re + re;
    to.im = replace ? im : to.im + im;
}

//! The sum of x conj(y), at three multiplications a term instead of four (Gauss's trick).
struct product_sum {
    vector reals, imaginaries, mixed;

    product_sum() : reals(hn::Zero(d)), imaginaries(reals), mixed(reals) {}

    HWY_INLINE void add(vector x_re, vector x_im, vector y_re, vector y_im)
    {
        reals = hn::MulAdd(x_re, y_re, reals);
        imaginaries = hn::MulAdd(x_im, y_im, imaginaries);
        mixed = hn::MulAdd(x_re + x_im, y_re - y_im, mixed);
    }

    HWY_INLINE void save_to(parts& to, bool replace) const
    {
        save(to, reals + imaginaries, mixed - reals + imaginaries, replace);
    }
};

//! Adds one of product_sum's three terms for each of two channels, x, against two others, y.
HWY_INLINE void add_terms(
    vector x0, vector x1, vector y0, vector y1, vector& s00, vector& s01, vector& s10, vector& s11)
{
    s00 = hn::MulAdd(x0, y0, s00);
    s01 = hn::MulAdd(x0, y1, s01);
    s10 = hn::MulAdd(x1, y0, s10);
    s11 = hn::MulAdd(x1, y1, s11);
}

HWY_INLINE void add_tile(
    const parts* x, const parts* y, product_sum& a, product_sum& b, product_sum& c, product_sum& e)
{
    vector x0 = once(x[0].re), x1 = once(x[1].re), y0 = once(y[0].re), y1 = once(y[1].re);
    add_terms(x0, x1, y0, y1, a.reals, b.reals, c.reals, e.reals);
    // Twelve sums leave four of 16 registers, so there the imaginary parts are read twice.
    if constexpr (few_registers) {
        x0 += x[0].im, x1 += x[1].im, y0 -= y[0].im, y1 -= y[1].im;
        add_terms(x0, x1, y0, y1, a.mixed, b.mixed, c.mixed, e.mixed);
        asm("" ::: "memory");
    }
    vector u0 = once(x[0].im), u1 = once(x[1].im), v0 = once(y[0].im), v1 = once(y[1].im);
    add_terms(u0, u1, v0, v1, a.imaginaries, b.imaginaries, c.imaginaries, e.imaginaries);
    if constexpr (!few_registers)
        add_terms(x0 + u0, x1 + u1, y0 - v0, y1 - v1, a.mixed, b.mixed, c.mixed, e.mixed);
}

//! One channel, on its way into the cache.
struct channel_sum {
    const float* samples;
    vector pivot, re, im, squares;

    channel_sum(const chunk& in, size_t channel)
        : samples(reinterpret_cast<const float*>(in.samples[channel])),
          pivot(hn::OddEven(hn::Set(d, in.pivots[channel].imag()),
                            hn::Set(d, in.pivots[channel].real()))),
          re(hn::Zero(d)), im(re), squares(re)
    {
    }

    //! Splits the samples from \p t on, less the pivot, and with the first \p repeated zeroed.
    HWY_INLINE void add(size_t t, size_t repeated, vector& x_re, vector& x_im)
    {
        x_re = hn::LoadU(d, samples + 2 * t) - pivot;
        x_im = hn::LoadU(d, samples + 2 * t + lanes) - pivot;
        if (repeated) {
            const vector first = hn::Set(d, float(2 * repeated));
            x_re = hn::IfThenZeroElse(hn::Iota(d, 0) < first, x_re);
            x_im = hn::IfThenZeroElse(hn::Iota(d, lanes) < first, x_im);
        }
        transpose(x_re, x_im);
        re += x_re;
        im += x_im;
        squares += hn::MulAdd(x_re, x_re, x_im * x_im);
    }

    HWY_INLINE void save_to(parts* diagonal, bool replace) const
    {
        save(diagonal[0], squares, hn::Zero(d), replace);
        save(diagonal[1], re, im, replace);
    }
};

//! Sums the vectors whose lanes hold the same bands: one in \p ways, from vector \p way on.
HWY_INLINE void sum_way(const chunk& in, size_t ways, size_t way, parts* split, parts* sums)
{
    const size_t whole = in.count / lanes, vectors = round_up(in.count, lanes) / lanes;
    size_t tile = 0;
    for (size_t j = 0; j < in.channels; j += 2) {
        parts *y = split + j * vectors, *left = sums + entry(0, j), *right = sums + entry(0, j + 1);

        const auto each_vector = [&](auto take) HWY_ATTR {
            for (size_t v = way; v < whole; v += ways)
                take(y + 2 * v, v * lanes, 0);
            if (whole < vectors)
                take(y + 2 * whole, in.count - lanes, vectors * lanes - in.count);
        };
        channel_sum a(in, j);
        if (j + 1 == in.channels) { // The tiles pair it with leftovers, whose sums nobody reads.
            each_vector([&](parts* to, size_t t, size_t repeated) HWY_ATTR {
                vector re, im;
                a.add(t, repeated, re, im);
                to->re = re, to->im = im;
            });
        } else {
            channel_sum b(in, j + 1);
            product_sum ab;
            each_vector([&](parts* to, size_t t, size_t repeated) HWY_ATTR {
                vector a_re, a_im, b_re, b_im;
                a.add(t, repeated, a_re, a_im);
                b.add(t, repeated, b_re, b_im);
                to[0].re = a_re, to[0].im = a_im, to[1].re = b_re, to[1].im = b_im;
                ab.add(a_re, a_im, b_re, b_im);
            });
            ab.save_to(right[j], in.replace);
            b.save_to(right + j + 1, in.replace);
        }
        a.save_to(left + j, in.replace);

        for (size_t i = 0; i < j; i += 2, tile++) {
            const parts* x = split + i * vectors;
            // Each tile fetches half a channel of the next chunk, so that it is not waited for.
            const complex* ahead = in.samples[std::min(tile / 2, in.channels - 1)] + in.count +
                                   tile % 2 * in.count / 2;
            product_sum s00, s01, s10, s11;
            for (size_t v = way; v < vectors; v += ways) {
                __builtin_prefetch(ahead + v * lanes / 2, 0, 2);
                add_tile(x + 2 * v, y + 2 * v, s00, s01, s10, s11);
            }
            s00.save_to(left[i], in.replace);
            s10.save_to(left[i + 1], in.replace);
            s01.save_to(right[i], in.replace);
            s11.save_to(right[i + 1], in.replace);
        }
    }
}

//! The sum of the even lanes, and that of the odd ones.
template <typename D>
HWY_INLINE complex sum_pairs(D tag, hn::Vec<D> v)
{
    if constexpr (hn::MaxLanes(D()) > 2) {
        const hn::Half<D> half;
        return sum_pairs(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v));
    } else {
        complex sum;
        hn::StoreU(v, tag, reinterpret_cast<float*>(&sum));
        return sum;
    }
}

HWY_INLINE complex sum_lanes(vector re, vector im)
{
    return sum_pairs(d, hn::OddEven(im, re) + hn::Reverse2(d, hn::OddEven(re, im)));
}

//! Adds a chunk to the lanes' \p partial sums. If \p totals is given, adds those to it, by band.
void sum_chunk(const chunk in, float* scratch, float* partial, std::complex<double>* totals)
{
    auto *split = reinterpret_cast<parts*>(scratch), *sums = reinterpret_cast<parts*>(partial);
    const size_t entries = entry(0, in.channels), stride = entry(0, round_up(in.channels, 2));
    if (in.bands == 1) {
        sum_way(in, 1, 0, split, sums);
        for (size_t n = 0; totals && n < entries; n++)
            totals[n] += sum_lanes(sums[n].re, sums[n].im);
        return;
    }
    const size_t ways = std::max(in.bands / lanes, size_t(1)), width = std::min(in.bands, lanes);
    for (size_t way = 0; way < ways; way++, sums += stride) {
        sum_way(in, ways, way, split, sums);
        for (size_t n = 0; totals && n < entries; n++) {
            vector low = sums[n].re, high = sums[n].im;
            transpose(low, high);
            complex values[lanes];
            hn::StoreU(low, d, reinterpret_cast<float*>(values));
            hn::StoreU(high, d, reinterpret_cast<float*>(values) + lanes);
            for (size_t first = 0; first < lanes; first += width)
                for (size_t lane = 0; lane < width; lane++)
                    totals[n * in.bands + way * lanes + lane] += values[first + lane];
        }
    }
}

} // namespace gr::flcss::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(sum_chunk);

namespace {

using complex = covariance::complex;

constexpr size_t cached_samples = 6144; // over all channels: 48 KiB
constexpr size_t chunks_per_fold = 32;  // keeps the rounding of float sums near 1e-7

size_t checked(const std::string& name, long value, long low, long high)
{
    if (value < low || value > high)
        throw std::invalid_argument("The " + name + " must be from " + std::to_string(low) +
                                    " to " + std::to_string(high) + ", not " +
                                    std::to_string(value) + ".");
    return value;
}

//! The length that cuts a window into even chunks that fit the cache.
size_t chunk_length(size_t channels, size_t window)
{
    const size_t longest = std::max<size_t>(cached_samples / round_up(channels, 2), 384);
    const size_t chunks = round_up(window, longest) / longest;
    return round_up(round_up(window, chunks) / chunks, covariance::max_bands);
}

complex mean_of_first(const complex* samples)
{
    complex even, odd;
    for (int t = 0; t < covariance::min_window; t += 2) {
        even += samples[t];
        odd += samples[t + 1];
    }
    return (even + odd) * (1.0f / covariance::min_window);
}

} // namespace

covariance::covariance(int channels, long window, bool remove_mean, int bands)
    : d_channels(checked("number of channels", channels, 1, max_channels)),
      d_window(checked("window", window, min_window, max_window)),
      d_bands(checked("number of bands", bands, 1, std::min<long>(max_bands, window / 2))),
      d_remove_mean(remove_mean), d_chunk(chunk_length(d_channels, d_window)), d_pivots(d_channels),
      d_means(d_channels), d_totals(d_bands * entry(0, d_channels))
{
    if (bands & (bands - 1))
        throw std::invalid_argument("The number of bands must be a power of two, not " +
                                    std::to_string(bands) + ".");
    const size_t even = round_up(d_channels, 2), longest = d_chunk + max_bands;
    if (bands > 1)
        d_splitter = std::make_unique<band_splitter>(d_channels, bands, longest);
    d_scratch.resize(2 * even * longest + widest_vector);
    d_partial.resize(2 * entry(0, even) * std::max(d_bands, widest_vector) + widest_vector);
}

covariance::~covariance() = default;

void covariance::add(const complex* const* channels, size_t first, size_t count)
{
    std::array<const complex*, max_channels> samples;
    while (count > 0) {
        // A remainder that would not fill a vector joins the last chunk.
        const size_t left = d_window - d_summed;
        const size_t length = left < d_chunk + widest_vector ? left : d_chunk;
        const size_t taken = std::min(count, length - d_waiting);
        if (taken < length)
            d_backlog.resize(d_channels * (d_chunk + max_bands));
        for (size_t i = 0; i < d_channels; i++) {
            samples[i] = channels[i] + first;
            if (taken < length) {
                complex* backlog = &d_backlog[i * (d_chunk + max_bands)];
                std::copy_n(samples[i], taken, backlog + d_waiting);
                samples[i] = backlog;
            }
        }
        if ((d_waiting += taken) == length)
            add_chunk(samples.data(), std::exchange(d_waiting, 0));
        first += taken;
        count -= taken;
    }
}

void covariance::add_chunk(const complex** samples, size_t count)
{
    // Sums are taken about a rough mean, or a large DC would use up a float's digits.
    if (d_summed == 0 && d_remove_mean)
        std::transform(samples, samples + d_channels, d_pivots.begin(), mean_of_first);

    chunk in{ samples, d_pivots.data(), d_channels, count, d_bands, d_unfolded == 0 };
    if (d_splitter) {
        static const std::array<complex, max_channels> zeros{};
        for (size_t i = 0; i < d_channels; i++)
            samples[i] = d_splitter->split(i, samples[i], count, d_pivots[i]);
        in.pivots = zeros.data();
        in.count = round_up(count, std::max(d_bands, widest_vector));
    }
    d_summed += count;
    d_unfolded = d_summed == d_window ? 0 : (d_unfolded + 1) % chunks_per_fold;
    auto* totals = d_unfolded == 0 ? d_totals.data() : nullptr;
    HWY_DYNAMIC_DISPATCH(sum_chunk)(in, aligned(d_scratch), aligned(d_partial), totals);
}

void covariance::finish(complex* matrices, complex* means)
{
    const double scale = 1.0 / d_window;
    const size_t channels = d_channels, bands = d_bands;
    for (size_t j = 0; j < channels; j++) {
        // The mean lies in the first band alone.
        const auto mean = d_means[j] = d_totals[entry(j + 1, j) * bands] * scale;
        const auto weighted = std::conj(mean) * double(d_remove_mean ? d_window * bands : 0);
        for (size_t i = 0; i <= j; i++)
            d_totals[(entry(0, j) + i) * bands] -= d_means[i] * weighted;
        if (means)
            means[j] = d_pivots[j] + complex(mean);
    }
    for (size_t band = 0; band < bands; band++, matrices += channels * channels) {
        for (size_t j = 0; j < channels; j++) {
            const auto* column = &d_totals[entry(0, j) * bands + band];
            for (size_t i = 0; i < j; i++) {
                const complex value(column[i * bands] * scale);
                matrices[i * channels + j] = value;
                matrices[j * channels + i] = std::conj(value);
            }
            matrices[j * channels + j] = column[j * bands].real() * scale;
        }
    }
    reset();
}

void covariance::reset()
{
    d_summed = d_waiting = d_unfolded = 0;
    std::fill(d_totals.begin(), d_totals.end(), 0);
}

} // namespace gr::flcss::kernel
#endif
