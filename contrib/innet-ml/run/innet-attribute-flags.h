// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ATTRIBUTE_FLAGS_H
#define INNET_ATTRIBUTE_FLAGS_H

#include "innet-flags.h"

#include <string>
#include <utility>
#include <vector>

/**
 * @file
 * ns-3's attribute defaults and global values, set from the command line. ns-3 alone aborts on a
 * bad value, or misreads it (1e6 as 1); here each is read as strictly as a flag.
 */

namespace ns3::innet
{

/// @return Each attribute ("ns3::Class::Name") and global value in this program, with its kind.
std::vector<std::pair<std::string, FlagKind>> ListAttributeFlags();

/**
 * Sets an attribute's default or a global value. Throws an InputError for a bad value.
 * @return False if there is none of that name.
 */
bool SetAttributeFlag(const std::string& name, const std::string& text);

} // namespace ns3::innet

#endif // INNET_ATTRIBUTE_FLAGS_H
