// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <string>
#include <vector>

namespace gr::flcss::kernel {

//! A textbook statistic of the sample covariance. A larger one means busier.
class FLCSS_API classical
{
public:
    static std::vector<std::string> names();

    classical(int channels, const std::string& name);

    //! The statistic of one row-major matrix, or NaN if that has no power or is not finite.
    float operator()(const std::complex<float>* covariance) const;

private:
    int d_channels;
    size_t d_index;
};

} // namespace gr::flcss::kernel
