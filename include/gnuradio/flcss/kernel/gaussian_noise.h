// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/flcss/api.h>

#include <complex>
#include <cstdint>

namespace gr::flcss::kernel {

/*!
 * Circular complex Gaussian noise of unit power, for the simulator, whose time goes mostly here.
 *
 * Sample i depends only on \p key and i, so every instruction set gives the same noise, to
 * rounding.
 */
FLCSS_API void gaussian_noise(uint64_t key, uint32_t count, std::complex<float>* out);

} // namespace gr::flcss::kernel
