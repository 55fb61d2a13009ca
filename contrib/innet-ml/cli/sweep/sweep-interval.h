// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWEEP_INTERVAL_H
#define SWEEP_INTERVAL_H

#include <optional>
#include <vector>

namespace ns3::innet::sweep
{

/// A mean, and its 95% confidence interval.
struct Interval
{
    double mean = 0;              ///< Of the samples.
    std::optional<double> margin; ///< Half of the interval's width; one sample gives none.
};

/// @return The interval from Student's t, for one or more independent samples.
Interval EstimateMean(const std::vector<double>& samples);

} // namespace ns3::innet::sweep

#endif // SWEEP_INTERVAL_H
