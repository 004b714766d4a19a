// SPDX-License-Identifier: GPL-3.0-or-later
#include "kernel/simd.h"

#include <gnuradio/flcss/kernel/classical.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/classical.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

//! Of \p count complex numbers, each times \p scale so that its square cannot overflow.
float sum_magnitudes(const float* parts, size_t count, float scale)
{
    const hn::ScalableTag<float> d;
    auto sums = hn::Zero(d);
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
        auto low = hn::LoadU(d, parts + 2 * i) * hn::Set(d, scale);
        auto high = hn::LoadU(d, parts + 2 * i + hn::Lanes(d)) * hn::Set(d, scale);
        low *= low, high *= high;
        sums += hn::Sqrt(hn::OddEven(high, low) + hn::Reverse2(d, hn::OddEven(low, high)));
    }
    float sum = hn::GetLane(hn::SumOfLanes(d, sums));
    for (; i < count; i++) {
        const float re = parts[2 * i] * scale, im = parts[2 * i + 1] * scale;
        sum += std::sqrt(re * re + im * im);
    }
    return sum;
}

} // namespace gr::flcss::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(sum_magnitudes);

namespace {

// Column-major, so it holds the conjugate, which has the same statistics.
using matrix = Eigen::MatrixXcf;
using view = Eigen::Map<const matrix>;

//! Below this share of the trace, an eigenvalue is lost in rounding.
constexpr float resolution = 1e-6f;

auto parts(const view& r)
{
    return Eigen::Map<const Eigen::ArrayXf>(reinterpret_cast<const float*>(r.data()), 2 * r.size());
}

struct extremes {
    float least, greatest;
};

//! Of the covariance divided by its mean power.
extremes eigenvalues(const view& r, float power)
{
    const Eigen::SelfAdjointEigenSolver<matrix> solver(r * (1 / power), Eigen::EigenvaluesOnly);
    const auto& values = solver.eigenvalues();
    return { std::max(values(0), resolution * r.rows()), values(r.rows() - 1) };
}

// Each takes the covariance and its mean power.

float energy(const view&, float power) { return power; }

float mme(const view& r, float power)
{
    const auto [least, greatest] = eigenvalues(r, power);
    return greatest / least;
}

float dmm(const view& r, float power)
{
    const auto [least, greatest] = eigenvalues(r, power);
    return (greatest - least) * power;
}

float eme(const view& r, float power) { return 1 / eigenvalues(r, power).least; }

float cav(const view& r, float power)
{
    return HWY_DYNAMIC_DISPATCH(sum_magnitudes)(parts(r).data(), r.size(), 1 / power) / r.rows();
}

//! The squares of the whole factor, which add up to the trace, over those of its diagonal.
float cholesky(const view& r, float power)
{
    const auto size = r.rows();
    const Eigen::LLT<matrix> factor(r * (1 / power) +
                                    resolution * size * matrix::Identity(size, size));
    return factor.info() == Eigen::Success ? size / factor.matrixLLT().diagonal().squaredNorm()
                                           : NAN;
}

float glrt(const view& r, float power) { return eigenvalues(r, power).greatest; }

constexpr struct {
    const char* name;
    float (*statistic)(const view&, float);
} detectors[] = { { "energy", energy }, { "mme", mme },           { "dmm", dmm },  { "eme", eme },
                  { "cav", cav },       { "cholesky", cholesky }, { "glrt", glrt } };

} // namespace

std::vector<std::string> classical::names()
{
    std::vector<std::string> result;
    for (const auto& detector : detectors)
        result.push_back(detector.name);
    return result;
}

classical::classical(int channels, const std::string& name) : d_channels(channels)
{
    const auto known = names();
    d_index = std::find(known.begin(), known.end(), name) - known.begin();
    if (d_index == known.size()) {
        std::string list;
        for (const auto& each : known)
            list += (list.empty() ? "" : ", ") + each;
        throw std::invalid_argument("'" + name + "' is no classical detector; use one of " + list +
                                    ".");
    }
    // With one channel the others are constants, and would call every window idle.
    const int fewest = name == "energy" ? 1 : 2;
    if (channels < fewest || channels > 64)
        throw std::invalid_argument("The " + name + " detector takes " + std::to_string(fewest) +
                                    " to 64 channels, not " + std::to_string(channels) + ".");
}

float classical::operator()(const std::complex<float>* covariance) const
{
    const view r(covariance, d_channels, d_channels);
    const float power = r.diagonal().real().mean();
    const bool finite = (parts(r) * 0).sum() == 0; // many times faster than allFinite()
    if (!finite || !std::isnormal(power) || power < 0)
        return NAN;
    return detectors[d_index].statistic(r, power);
}

} // namespace gr::flcss::kernel
#endif
