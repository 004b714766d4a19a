// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/flcss/kernel/gaussian_noise.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/gaussian_noise.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::flcss::kernel {
namespace HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using floats = hn::ScalableTag<float>;
using words = hn::RebindToUnsigned<floats>;
using word = hn::Vec<words>;

template <int bits>
HWY_INLINE void mix(word& a, word& b)
{
    a = hn::Add(a, b);
    b = hn::Xor(hn::RotateRight<32 - bits>(b), a);
}

//! Threefry-2x32-20, the counter-based generator of Salmon and others (SC 2011).
HWY_INLINE void threefry(uint64_t key, word& a, word& b)
{
    const uint32_t low = key, high = key >> 32, keys[] = { low, high, low ^ high ^ 0x1BD11BDA };
    HWY_UNROLL(6)
    for (uint32_t step = 0; step < 6; step++) {
        if (step % 2)
            mix<13>(a, b), mix<15>(a, b), mix<26>(a, b), mix<6>(a, b);
        else if (step)
            mix<17>(a, b), mix<29>(a, b), mix<16>(a, b), mix<24>(a, b);
        a = hn::Add(a, hn::Set(words(), keys[step % 3]));
        b = hn::Add(b, hn::Set(words(), keys[(step + 1) % 3] + step));
    }
}

//! Uniform in (0, scale].
HWY_INLINE hn::Vec<floats> uniform(word bits, float scale)
{
    const auto odd = hn::Or(hn::ShiftRight<1>(bits), hn::Set(words(), 1));
    const auto value = hn::ConvertTo(floats(), hn::BitCast(hn::RebindToSigned<floats>(), odd));
    return hn::Mul(value, hn::Set(floats(), scale * 0x1p-31f));
}

void box_muller(uint64_t key, uint32_t count, float* out)
{
    constexpr size_t run = 256;
    const floats d;
    HWY_ALIGN float radii[run], angles[run], pairs[2 * run];
    // Short loops let the processor overlap their long chains of dependent steps.
    for (size_t first = 0; first < count; first += run) {
        const size_t length = std::min(run, count - first);
        for (size_t i = 0; i < length; i += hn::Lanes(d)) {
            word a = hn::Iota(words(), first + i), b = hn::Zero(words());
            threefry(key, a, b);
            hn::Store(uniform(a, 1), d, radii + i);
            hn::Store(uniform(b, 6.28318531f), d, angles + i);
        }
        for (size_t i = 0; i < length; i += hn::Lanes(d))
            hn::Store(hn::Sqrt(hn::Abs(hn::Log(d, hn::Load(d, radii + i)))), d, radii + i);
        for (size_t i = 0; i < length; i += hn::Lanes(d)) {
            const auto radius = hn::Load(d, radii + i), angle = hn::Load(d, angles + i);
            hn::StoreInterleaved2(hn::Mul(radius, hn::Cos(d, angle)),
                                  hn::Mul(radius, hn::Sin(d, angle)),
                                  d,
                                  pairs + 2 * i);
        }
        std::copy_n(pairs, 2 * length, out + 2 * first);
    }
}

} // namespace HWY_NAMESPACE
} // namespace gr::flcss::kernel
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::flcss::kernel {

HWY_EXPORT(box_muller);

void gaussian_noise(uint64_t key, uint32_t count, std::complex<float>* out)
{
    HWY_DYNAMIC_DISPATCH(box_muller)(key, count, reinterpret_cast<float*>(out));
}

} // namespace gr::flcss::kernel
#endif
