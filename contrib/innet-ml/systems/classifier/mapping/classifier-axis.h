// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_AXIS_H
#define INNET_CLASSIFIER_AXIS_H

#include "classifier-mapping.h"

#include <boost/dynamic_bitset.hpp>
#include <map>

namespace ns3::innet::classifier
{

/// A set of the stretches of an Axis.
using Stretches = boost::dynamic_bitset<>;

/// The values of one feature's field, cut into stretches in which no question changes its answer.
class Axis
{
  public:
    /// @param questions all that the trees of @p model ask about the feature
    Axis(const ml::Model& model,
         const Encoding& encoding,
         const std::vector<ml::Question>& questions);

    /// @return the number of stretches
    size_t GetSize() const;

    /// @return those in which the answer to one of the questions is yes
    Stretches Answer(const ml::Question& question) const;

    /// @return a table, but for its names and outputs, that gives each stretch its @p values
    Lookup MakeLookup(const Rows& values, Lookup::Kind kind) const;

  private:
    unsigned m_width;                                ///< Of the field
    std::vector<uint64_t> m_starts;                  ///< Of each stretch, and the end of the last
    std::map<size_t, std::vector<double>> m_columns; ///< Each column's value at each start
};

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_AXIS_H
