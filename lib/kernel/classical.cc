// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/classical.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <stdexcept>

namespace gr::flcss::kernel {
namespace {

// Column-major, so it holds the conjugate, which has the same statistics.
using matrix = Eigen::MatrixXcf;

//! Below this share of the trace, an eigenvalue is lost in rounding.
constexpr float resolution = 1e-6f;

struct extremes {
    float least, greatest;
};

extremes eigenvalues(const matrix& r)
{
    const Eigen::SelfAdjointEigenSolver<matrix> solver(r, Eigen::EigenvaluesOnly);
    const auto& values = solver.eigenvalues();
    return { std::max(values(0), resolution * r.rows()), values(r.rows() - 1) };
}

// Each takes the covariance divided by its mean power, and that power.

float energy(const matrix&, float power) { return power; }

float mme(const matrix& r, float)
{
    const auto [least, greatest] = eigenvalues(r);
    return greatest / least;
}

float dmm(const matrix& r, float power)
{
    const auto [least, greatest] = eigenvalues(r);
    return (greatest - least) * power;
}

float eme(const matrix& r, float) { return 1 / eigenvalues(r).least; }

float cav(const matrix& r, float) { return r.cwiseAbs2().cwiseSqrt().sum() / r.rows(); }

//! The squares of the whole factor, which add up to the trace, over those of its diagonal.
float cholesky(const matrix& r, float)
{
    const Eigen::LLT<matrix> factor(r +
                                    resolution * r.rows() * matrix::Identity(r.rows(), r.rows()));
    return factor.info() == Eigen::Success ? r.rows() / factor.matrixLLT().diagonal().squaredNorm()
                                           : NAN;
}

float glrt(const matrix& r, float) { return eigenvalues(r).greatest; }

constexpr struct {
    const char* name;
    float (*statistic)(const matrix&, float);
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
    const Eigen::Map<const matrix> r(covariance, d_channels, d_channels);
    const float power = r.diagonal().real().mean();
    if (!r.allFinite() || !std::isnormal(power) || power < 0)
        return NAN;
    return detectors[d_index].statistic(r * (1 / power), power);
}

} // namespace gr::flcss::kernel
