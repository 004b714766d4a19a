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

//! A vector of complex numbers in memory. In registers the parts stay apart, as GCC would copy a
//! struct of vectors through the stack.
struct parts {
    vector re, im;
};

//! Stops GCC from loading a vector again for each use, which can halve the speed.
HWY_INLINE vector once(vector v)
{
#if HWY_TARGET <= HWY_AVX3 && HWY_ARCH_X86
    asm("" : "+v"(v.raw));
#endif
    return v;
}

HWY_INLINE void load_parts(const float* samples, vector& re, vector& im)
{
    vector low = once(hn::LoadU(d, samples)), high = once(hn::LoadU(d, samples + lanes));
    re = hn::ConcatEven(d, high, low);
    im = hn::ConcatOdd(d, high, low);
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

//! The real or imaginary part of one channel, on its way into the cache.
struct part_sum {
    vector pivot, values, squares;

    explicit part_sum(float about) : pivot(hn::Set(d, about)), values(hn::Zero(d)), squares(values)
    {
    }

    //! Gives \p x less the pivot, with the first \p repeated lanes zeroed.
    HWY_INLINE vector add(vector x, size_t repeated)
    {
        x = repeated ? hn::IfThenZeroElse(hn::FirstN(d, repeated), x - pivot) : x - pivot;
        values += x;
        squares = hn::MulAdd(x, x, squares);
        return x;
    }
};

//! Sums the vectors whose lanes hold the same bands: one in \p ways, from vector \p way on.
HWY_INLINE void sum_way(const chunk& in, size_t ways, size_t way, parts* split, parts* sums)
{
    const size_t whole = in.count / lanes, vectors = round_up(in.count, lanes) / lanes;
    size_t tile = 0;
    for (size_t j = 0; j < in.channels; j += 2) {
        parts *y = split + j * vectors, *left = sums + entry(0, j), *right = sums + entry(0, j + 1);

        const size_t next = std::min(j + 1, in.channels - 1); // An odd one pairs with itself.
        const auto* a = reinterpret_cast<const float*>(in.samples[j]);
        const auto* b = reinterpret_cast<const float*>(in.samples[next]);
        part_sum a_re(in.pivots[j].real()), a_im(in.pivots[j].imag());
        part_sum b_re(in.pivots[next].real()), b_im(in.pivots[next].imag());
        product_sum ab;
        const auto take = [&](size_t v, size_t t, size_t repeated) HWY_ATTR {
            vector re0, im0, re1, im1;
            load_parts(a + 2 * t, re0, im0);
            load_parts(b + 2 * t, re1, im1);
            y[2 * v].re = re0 = a_re.add(re0, repeated);
            y[2 * v].im = im0 = a_im.add(im0, repeated);
            y[2 * v + 1].re = re1 = b_re.add(re1, repeated);
            y[2 * v + 1].im = im1 = b_im.add(im1, repeated);
            ab.add(re0, im0, re1, im1);
        };
        for (size_t v = way; v < whole; v += ways)
            take(v, v * lanes, 0);
        if (whole < vectors)
            take(whole, in.count - lanes, vectors * lanes - in.count);
        save(left[j], a_re.squares + a_im.squares, hn::Zero(d), in.replace);
        save(left[j + 1], a_re.values, a_im.values, in.replace);
        ab.save_to(right[j], in.replace);
        save(right[j + 1], b_re.squares + b_im.squares, hn::Zero(d), in.replace);
        save(right[j + 2], b_re.values, b_im.values, in.replace);

        for (size_t i = 0; i < j; i += 2, tile++) {
            const parts* x = split + i * vectors;
            // Each tile fetches half a channel of the next chunk, so that it is not waited for.
            const complex* ahead = in.samples[std::min(tile / 2, in.channels - 1)] + in.count +
                                   tile % 2 * in.count / 2;
            product_sum s00, s01, s10, s11;
            for (size_t v = way; v < vectors; v += ways) {
                __builtin_prefetch(ahead + v * lanes / 2, 0, 2);
                vector x0_re = once(x[2 * v].re), x1_re = once(x[2 * v + 1].re);
                vector x0_im = once(x[2 * v].im), x1_im = once(x[2 * v + 1].im);
                vector y0_re = once(y[2 * v].re), y1_re = once(y[2 * v + 1].re);
                vector y0_im = once(y[2 * v].im), y1_im = once(y[2 * v + 1].im);
                s00.add(x0_re, x0_im, y0_re, y0_im);
                s01.add(x0_re, x0_im, y1_re, y1_im);
                s10.add(x1_re, x1_im, y0_re, y0_im);
                s11.add(x1_re, x1_im, y1_re, y1_im);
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
            complex values[lanes];
            hn::StoreInterleaved2(sums[n].re, sums[n].im, d, reinterpret_cast<float*>(values));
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
    d_backlog.resize(d_channels * longest);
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
