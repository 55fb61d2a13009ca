// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_POLICY_FILE_H
#define RL_POLICY_FILE_H

#include "rl-environment.h"

#include "ns3/innet-document.h"

/**
 * @file
 * policy.json, whatever learned it: `{"format": 2, "kind": "tiles" or "table", "shape": {...},
 * "policies": [[...], ...]}`, and under "other" perhaps the same three keys for the other kind.
 * The shape says what each value stands for. Format 1 has none.
 */

namespace ns3::innet
{

/// @return the keys that the shapes of both kinds have
Document DescribeShape(const EnvironmentSpace& space, FixedFormat format);

/// @return the content of a file with @p policies, one for each agent
Document DescribePolicies(const std::string& kind,
                          const Document& shape,
                          const std::vector<std::vector<int32_t>>& policies);

/// @return the part of @p file that has at least one policy of @p kind. @throws InputError if none
const Document& FindPolicies(const Document& file, const std::string& kind);

/// @throws InputError, at the key that differs, if @p part has a shape and it is not @p wanted
void RequireShape(const Document& part, const Document& wanted);

/// @return the values of one policy. @throws InputError unless they are @p count, of @p format
std::vector<int32_t> ReadPolicyValues(const Document& list, size_t count, FixedFormat format);

} // namespace ns3::innet

#endif // RL_POLICY_FILE_H
