// SPDX-License-Identifier: GPL-2.0-only

#include "sweep-interval.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace ns3::innet::sweep
{

Interval
EstimateMean(const std::vector<double>& samples)
{
    // Measured from the first sample, equal samples give exactly their value and a margin of 0.
    const double origin = samples.at(0);
    const auto count = static_cast<double>(samples.size());
    double offset = 0;
    for (const double sample : samples)
    {
        offset += sample - origin;
    }
    Interval interval{origin + offset / count, std::nullopt};
    if (samples.size() > 1)
    {
        double squares = 0;
        for (const double sample : samples)
        {
            squares += (sample - interval.mean) * (sample - interval.mean);
        }
        const double t = quantile(boost::math::students_t(count - 1), 0.975);
        interval.margin = t * std::sqrt(squares / (count - 1) / count);
    }
    return interval;
}

} // namespace ns3::innet::sweep
