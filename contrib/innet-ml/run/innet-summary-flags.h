// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SUMMARY_FLAGS_H
#define INNET_SUMMARY_FLAGS_H

#include "ns3/innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Tells the flags that an earlier run was given from the values that it worked out, so that
 * --config has the latter worked out again. A parameter that was edited since counts as given.
 *
 * @param summary A summary.json or a design.json.
 * @param flags What Flags::Describe gives for the running scenario.
 * @param notices Gets what the user should know.
 * @return Name to value.
 */
Document RecoverFlags(const Document& summary,
                      const Document& flags,
                      std::vector<std::string>& notices);

} // namespace ns3::innet

#endif // INNET_SUMMARY_FLAGS_H
