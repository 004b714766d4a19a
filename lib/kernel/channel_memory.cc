// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/channel_memory.h>

#include <algorithm>
#include <cmath>

namespace gr::flcss::kernel {
namespace {

constexpr float forgetting = 0.03f;       // of the average, each window
constexpr float proof_forgetting = 0.01f; // of the record of the direction's success
constexpr float chance_proof = 0.21f;     // three standard deviations of that record in noise
constexpr float full_proof = 0.5f;        // beyond chance and error, to lean fully

float power(std::complex<float> z) { return z.real() * z.real() + z.imag() * z.imag(); }

} // namespace

channel_memory::channel_memory(size_t channels, float error)
    : d_channels(channels), d_error(error), d_average(channels * (channels - 1) / 2),
      d_direction(channels), d_next(channels)
{
    forget();
}

void channel_memory::forget()
{
    d_proof = 0;
    std::fill(d_average.begin(), d_average.end(), 0);
    std::fill(d_direction.begin(), d_direction.end(), 1 / std::sqrt(float(d_channels)));
}

int channel_memory::lean() const
{
    const float margin = d_proof - chance_proof - d_error;
    return (margin > 0) + (margin > full_proof);
}

void channel_memory::learn(const complex* coherence)
{
    float energy = 0, projection = 0, variance = 1;
    for (size_t i = 0, n = 0; i < d_channels; i++) {
        complex row;
        for (size_t j = 0; j < i; j++, n++) {
            row += coherence[n] * d_direction[j];
            energy += 2 * power(coherence[n]);
        }
        projection += 2 * (std::conj(d_direction[i]) * row).real();
        variance -= power(d_direction[i]) * power(d_direction[i]); // The diagonal is left out.
    }
    if (!std::isfinite(energy) || energy == 0)
        return;

    // A strong window counts no more than a plainly busy one, so that it is forgotten as soon.
    const float freedom = 2 * d_average.size(), plain = freedom + 4 * std::sqrt(2 * freedom) + 8;
    const float weight = std::min(1.0f, std::sqrt(plain / energy));
    projection *= weight / std::sqrt(std::max(variance, 1e-3f));
    d_proof += proof_forgetting * (std::clamp(projection, -4.0f, 4.0f) - d_proof);

    // One step of the power method a window keeps up with the average. The shift keeps it off the
    // negative eigenvalues that noise makes.
    const float shift = std::sqrt(2 * forgetting * d_channels);
    for (size_t i = 0, n = 0; i < d_channels; i++) {
        complex row = shift * d_direction[i];
        for (size_t j = 0; j < i; j++, n++) {
            d_average[n] += forgetting * (weight * coherence[n] - d_average[n]);
            row += d_average[n] * d_direction[j];
            d_next[j] += std::conj(d_average[n]) * d_direction[i];
        }
        d_next[i] = row;
    }
    float length = 0;
    for (const complex value : d_next)
        length += power(value);
    if (length > 0)
        for (size_t i = 0; i < d_channels; i++)
            d_direction[i] = d_next[i] / std::sqrt(length);
}

} // namespace gr::flcss::kernel
