// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/simd.h"

#include <gnuradio/flcss/kernel/coherence.h>

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/coherence.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each lane of a vector holds another window, so the same plain loops serve every matrix size.

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel::HWY_NAMESPACE {

using complex = std::complex<float>;
constexpr size_t lanes = std::min<size_t>(HWY_MAX_BYTES / sizeof(float), widest_vector);
typedef float reals __attribute__((vector_size(lanes * sizeof(float))));

struct complexes {
    reals re, im;
};

//! Where element (i, j) of a lower triangle is, for j <= i.
constexpr size_t lower(size_t i, size_t j) { return i * (i + 1) / 2 + j; }

//! The sum of x[k] conj(y[k]) for k below \p count.
HWY_INLINE void dot(const complexes* x, const complexes* y, size_t count, complexes& sum)
{
    reals a{}, b{}, c{}, e{};
    for (size_t k = 0; k < count; k++) {
        a += x[k].re * y[k].re;
        b += x[k].im * y[k].im;
        c += x[k].im * y[k].re;
        e += x[k].re * y[k].im;
    }
    sum.re = a + b;
    sum.im = c - e;
}

//! The sum of w[k] conj(y[k]) for k below \p count, with the same w in every lane.
HWY_INLINE void dot(const complex* w, const complexes* y, size_t count, complexes& sum)
{
    reals a{}, b{}, c{}, e{};
    for (size_t k = 0; k < count; k++) {
        a += w[k].real() * y[k].re;
        b += w[k].imag() * y[k].im;
        c += w[k].imag() * y[k].re;
        e += w[k].real() * y[k].im;
    }
    sum.re = a + b;
    sum.im = c - e;
}

//! As many windows as there are lanes, on their way to features.
class batch
{
public:
    batch(const coherence::setup& setup, float* scratch)
        : d_setup(setup), d_size(setup.channels), d_triangle(lower(d_size, 0)),
          d_matrix(reinterpret_cast<complexes*>(scratch)), d_row(d_matrix + d_size * d_size),
          d_direction(d_row + d_size), d_sums(d_direction + d_size)
    {
    }

    //! Whitens each band, and keeps the running sums over bands that groups are made from.
    void whiten(const complex* covariances, size_t count)
    {
        const size_t size = d_size, square = size * size;
        for (size_t n = 0; n < d_triangle; n++)
            d_sums[n].re = d_sums[n].im = reals{};
        for (size_t band = 0; band < d_setup.bands; band++) {
            for (size_t i = 0; i < size; i++) {
                for (size_t j = 0; j <= i; j++) {
                    const complex* value = covariances + band * square + i * size + j;
                    reals re{}, im{};
                    for (size_t lane = 0; lane < lanes; lane++) {
                        const complex x = value[std::min(lane, count - 1) * d_setup.bands * square];
                        re[lane] = x.real();
                        im[lane] = x.imag();
                    }
                    set(i, j, re, im);
                }
            }
            const complex* w = &d_setup.whitening[band * square];
            const complexes* before = d_sums + band * d_triangle;
            complexes *after = d_sums + (band + 1) * d_triangle, sum;
            for (size_t i = 0; i < size; i++) {
                for (size_t j = 0; j <= i; j++) {
                    dot(w + i * size, d_matrix + j * size, i + 1, d_row[j]); // (W R)[i][j]
                    dot(w + j * size, d_row, j + 1, sum);                    // (W R W')[j][i]
                    after[lower(i, j)].re = before[lower(i, j)].re + sum.re;
                    after[lower(i, j)].im = before[lower(i, j)].im - sum.im;
                }
            }
        }
        for (size_t i = 0; i < size; i++) {
            const reals power = total()[lower(i, i)].re / float(d_setup.bands);
            for (size_t lane = 0; lane < lanes; lane++)
                d_row[i].re[lane] = 1 / std::sqrt(power[lane]);
        }
    }

    //! Takes each window's direction from the memory, and only then lets it learn from the window.
    void recall(channel_memory& memory, size_t count, complex* triangle)
    {
        load(d_setup.groups[0]);
        const float scale = std::sqrt(d_setup.samples);
        for (size_t lane = 0; lane < count; lane++) {
            d_lean[lane] = memory.lean();
            for (size_t i = 0, n = 0; i < d_size; i++) {
                d_direction[i].re[lane] = memory.direction()[i].real();
                d_direction[i].im[lane] = memory.direction()[i].imag();
                for (const complexes* e = d_matrix + i * d_size; e < d_matrix + i * d_size + i; e++)
                    triangle[n++] = scale * complex(e->re[lane], e->im[lane]);
            }
            memory.learn(triangle);
        }
    }

    //! Computes one group's row of features.
    void describe(const coherence::group& group, reals* row)
    {
        const size_t size = d_size;
        const float p = size, share = float(group.width) / d_setup.bands;
        const float samples = d_setup.samples * share, c = std::sqrt(p / samples);
        load(group);

        reals trace{}, along{}, on_diagonal{};
        complexes sum;
        for (size_t i = 0; i < size; i++) {
            const complexes& u = d_direction[i];
            sum.re = sum.im = reals{};
            for (size_t k = 0; k < size; k++) {
                const complexes &e = d_matrix[i * size + k], &v = d_direction[k];
                sum.re += e.re * v.re - e.im * v.im;
                sum.im += e.re * v.im + e.im * v.re;
            }
            along += u.re * sum.re + u.im * sum.im;
            on_diagonal += (u.re * u.re + u.im * u.im) * (u.re * u.re + u.im * u.im);
            trace += d_matrix[i * size + i].re;
        }
        for (size_t i = 0; i < size; i++)
            d_matrix[i * size + i].re -= trace / p;

        reals t2{}, t3{}, t4{};
        for (size_t i = 0; i < size; i++) {
            for (size_t j = 0; j <= i; j++) {
                const complexes& e = d_matrix[i * size + j];
                const float times = i == j ? 1 : 2;
                dot(d_matrix + i * size, d_matrix + j * size, size, sum);
                t2 += times * (e.re * e.re + e.im * e.im);
                t3 += times * (e.re * sum.re + e.im * sum.im);
                t4 += times * (sum.re * sum.re + sum.im * sum.im);
            }
        }

        // Scaled by 1/c, the eigenvalues of noise fill c - 2 to c + 2. The Chebyshev polynomials of
        // that interval give statistics that are nearly independent. As each channel is scaled over
        // all bands, the diagonal varies only by the share of the bands that the group lacks.
        const float freedom = (p - 1) * (p + 1 - share), m = freedom / p, c2 = c * c;
        t2 = t2 / c2 - m;
        t3 = t3 / (c2 * c) - c * m;
        t4 = t4 / (c2 * c2) - (2 * m / p + c2) * m;
        row[coherence::power] = share < 1 ? trace / (c * std::sqrt(1 - share)) : reals{};
        row[coherence::squares] = t2 * (size > 1 ? p / std::sqrt(2 * freedom) : 0);
        row[coherence::cubes] = (t3 - 3 * c * t2) / std::sqrt(3.0f);
        row[coherence::fourths] = (t4 - 4 * c * t3 + (6 * c2 - 4 * m / p) * t2) / 2;
        for (size_t lane = 0; lane < lanes; lane++)
            on_diagonal[lane] = std::sqrt(samples / std::max(1 - share * on_diagonal[lane], 1e-3f));
        row[coherence::projection] = size > 1 ? along * on_diagonal : reals{};
        row[coherence::agreement] = share == 1 && size > 2 ? agreement() * samples : reals{};
        row[coherence::lean] = d_lean;
        row[coherence::antennas] = reals{} + 1 / std::sqrt(p);
        row[coherence::scarcity] = reals{} + c;
        row[coherence::narrowness] = reals{} - std::log2(share) / 5;
        row[coherence::resolution] = reals{} + std::log2(float(d_setup.bands)) / 5;
    }

private:
    const complexes* total() const { return d_sums + d_setup.bands * d_triangle; }

    //! Whether the channels that cohere most are also the strongest. In noise the two are
    //! independent, so unlike the powers themselves this raises no false alarms when a channel's
    //! gain drifts.
    reals agreement() const
    {
        reals mean{}, sum{}, variance{};
        for (size_t i = 0; i < d_size; i++)
            mean += d_row[i].re / float(d_size);
        for (size_t i = 0; i < d_size; i++) {
            const reals strength = 1 - d_row[i].re / mean;
            complexes cohering;
            dot(d_matrix + i * d_size, d_matrix + i * d_size, d_size, cohering);
            sum += strength * cohering.re;
            variance += strength * strength * float(d_size - 2);
        }
        for (size_t lane = 0; lane < lanes; lane++)
            sum[lane] /= std::sqrt(variance[lane] + 1e-8f);
        return sum;
    }

    HWY_INLINE void set(size_t i, size_t j, reals re, reals im)
    {
        d_matrix[i * d_size + j].re = d_matrix[j * d_size + i].re = re;
        d_matrix[j * d_size + i].im = -im;
        d_matrix[i * d_size + j].im = im;
    }

    //! Makes the matrix a group's E.
    void load(const coherence::group& group)
    {
        const size_t end = group.first + group.width;
        const float wraps = end > d_setup.bands;
        const complexes* from = d_sums + group.first * d_triangle;
        const complexes* to = d_sums + (wraps ? end - d_setup.bands : end) * d_triangle;
        for (size_t i = 0, n = 0; i < d_size; i++) {
            for (size_t j = 0; j <= i; j++, n++) {
                const reals scale = d_row[i].re * d_row[j].re * (1.0f / group.width);
                const reals re = (to[n].re - from[n].re + wraps * total()[n].re) * scale;
                const reals im = (to[n].im - from[n].im + wraps * total()[n].im) * scale;
                set(i, j, i == j ? re - 1 : re, i == j ? reals{} : im);
            }
        }
    }

    const coherence::setup& d_setup;
    const size_t d_size, d_triangle;
    complexes* const d_matrix;
    complexes* const d_row; // of W R while whitening, and then each channel's scale
    complexes* const d_direction;
    complexes* const d_sums; // triangles: of no band, of the first, of the first two...
    reals d_lean{};
};

void compute_features(const coherence::setup& setup,
                      channel_memory& memory,
                      float* scratch,
                      const complex* covariances,
                      size_t count,
                      float* features)
{
    const size_t in = setup.bands * setup.channels * setup.channels;
    const size_t out = setup.groups.size() * coherence::columns;
    std::vector<complex> triangle(lower(setup.channels, 0));
    batch windows(setup, scratch);
    for (size_t first = 0; first < count; first += lanes) {
        const size_t used = std::min(lanes, count - first);
        windows.whiten(covariances + first * in, used);
        windows.recall(memory, used, triangle.data());
        float* rows = features + first * out;
        for (const coherence::group& group : setup.groups) {
            reals row[coherence::columns];
            windows.describe(group, row);
            for (size_t lane = 0; lane < used; lane++)
                for (size_t column = 0; column < coherence::columns; column++)
                    rows[lane * out + column] = row[column][lane];
            rows += coherence::columns;
        }
    }
}

} // namespace gr::flcss::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(compute_features);

//! All bands, then halves, quarters and so on, each overlapping the next by half.
static std::vector<coherence::group> groups_of(size_t bands)
{
    std::vector<coherence::group> groups{ { 0, bands } };
    for (size_t width = bands / 2; width > 0; width /= 2)
        for (size_t first = 0; first < bands; first += (width + 1) / 2)
            groups.push_back({ first, width });
    return groups;
}

coherence::coherence(size_t channels,
                     size_t bands,
                     float samples,
                     const complex* whitening,
                     double calibration_windows)
    : d_setup{ channels,
               bands,
               samples,
               { whitening, whitening + bands * channels * channels },
               groups_of(bands) },
      d_memory(channels, std::sqrt(channels / calibration_windows)),
      // Room for batch's arrays, in complex vectors.
      d_scratch((channels * (channels + 2) + (bands + 1) * channels * (channels + 1) / 2 + 1) * 2 *
                widest_vector)
{
}

void coherence::compute(const complex* covariances, size_t count, float* features)
{
    HWY_DYNAMIC_DISPATCH(compute_features)
    (d_setup, d_memory, aligned(d_scratch), covariances, count, features);
}

} // namespace gr::flcss::kernel
#endif
