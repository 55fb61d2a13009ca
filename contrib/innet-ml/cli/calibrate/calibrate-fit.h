// SPDX-License-Identifier: GPL-2.0-only

#ifndef CALIBRATE_FIT_H
#define CALIBRATE_FIT_H

#include "ns3/calibrate-problem.h"

namespace ns3::innet
{

/// Costs that explain the measurements.
struct FitResult
{
    std::vector<Document::Member> values; ///< By dotted key, in the order of the problem's costs.
    std::vector<double> predicted;        ///< For every point, used in the fit or not.
};

/**
 * Minimise the squared relative error of the points that @p used marks, by Levenberg and
 * Marquardt's method on the logarithms of the costs, within their bounds.
 *
 * It starts from the geometric middle of each range, never from the profile's own values, which
 * may have seen the points that are now left out. A weak pull toward that middle settles the
 * costs that the points say nothing about.
 */
FitResult FitProfile(const Document& profile,
                     const FitProblem& problem,
                     const std::vector<bool>& used);

} // namespace ns3::innet

#endif // CALIBRATE_FIT_H
