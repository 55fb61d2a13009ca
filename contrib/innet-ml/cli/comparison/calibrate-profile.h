// SPDX-License-Identifier: GPL-2.0-only

#ifndef CALIBRATE_PROFILE_H
#define CALIBRATE_PROFILE_H

#include "ns3/innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// @return the value at a dotted @p key of @p profile, which must have it
const Document& GetProfileValue(const Document& profile, const std::string& key);

/// @return @p profile with the value at each dotted key of @p values replaced
Document WithProfileValues(Document profile, const std::vector<Document::Member>& values);

/**
 * Change values in the text of a profile, and keep all else. Their lines get @p comment in place
 * of the one that gave the old value's source.
 * @throws InputError if a value does not stand on a line of its own
 */
std::string RewriteProfile(const std::string& text,
                           const std::string& name,
                           const std::vector<Document::Member>& values,
                           const std::string& comment);

} // namespace ns3::innet

#endif // CALIBRATE_PROFILE_H
