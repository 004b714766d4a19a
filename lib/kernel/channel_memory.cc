// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/channel_memory.h>

#include <algorithm>
#include <cmath>

namespace gr::flcss::kernel {
namespace {

constexpr float busy_forgetting = 0.07f;  // of the average, in a window that looks busy
constexpr float idle_forgetting = 0.007f; // and in one that looks idle
constexpr float proof_forgetting = 0.01f; // of the record of the direction's success
constexpr float no_proof = -0.12f;        // where noise keeps that record with many antennas
constexpr float some_proof = -0.02f;
constexpr float full_proof = 0.4f;

//! The log likelihood ratio of a window for a signal along the direction, against one from
//! anywhere. Either is taken to be on in a fifth of the windows, and to stand 3 deviations over the
//! noise.
float success(float projection, float energy, float freedom)
{
    // The log of the mean of exp(3 projection) over all directions, at its saddle point.
    const float root = std::sqrt(1 + 36 * energy / (freedom * freedom));
    const float anywhere = freedom / 2 * (root - 1 - std::log((1 + root) / 2));
    const auto likelihood = [](double x) { return 0.8 + 0.2 * std::exp(x - 4.5); };
    return std::clamp(std::log(likelihood(3 * projection) / likelihood(anywhere)), -6.0, 6.0);
}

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
    d_proof = no_proof;
    std::fill(d_average.begin(), d_average.end(), 0);
    std::fill(d_direction.begin(), d_direction.end(), 1 / std::sqrt(float(d_channels)));
}

int channel_memory::lean() const
{
    // Few antennas hardly tell directions apart, so that noise alone brings the record close to 0.
    const float chance = 0.2f / (d_channels * d_channels);
    return (d_proof > some_proof + chance) + (d_proof > full_proof);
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
    const float freedom = 2 * d_average.size(), spread = std::sqrt(2 * freedom);
    const float weight = std::min(1.0f, std::sqrt((freedom + 4 * spread + 8) / energy));
    projection = projection * weight / std::sqrt(std::max(variance, 1e-3f)) - d_error;
    d_proof +=
        proof_forgetting * (success(projection, energy * weight * weight, freedom) - d_proof);

    // Idle windows would only dilute the average, and a transmitter that is seldom on would be
    // lost.
    const float evidence = 2 * projection + (energy - freedom) / spread / 2 - 3;
    const float forgetting =
        idle_forgetting + (busy_forgetting - idle_forgetting) / (1 + std::exp(-evidence));

    // One step of the power method a window keeps up with the average. The shift keeps it off the
    // negative eigenvalues that noise makes.
    const float shift = std::sqrt(busy_forgetting * d_channels);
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
