// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SETTINGS_H
#define INNET_SETTINGS_H

#include "innet-flags.h"

#include "ns3/type-id.h"

namespace ns3::innet
{

/**
 * An object whose settings are attributes. It needs them before ns-3 would set them, so it takes
 * the user's defaults itself, by AdoptSettings. From then on they can only be read.
 */
class Configured
{
  public:
    virtual ~Configured() = default;

    /// @return Each setting in force, under its attribute's name in any case and punctuation.
    virtual Document DescribeSettings() const = 0;
};

/// Adds such an attribute to @p type, whose objects are Configured.
void AddSetting(TypeId type,
                const std::string& name,
                const std::string& help,
                const AttributeValue& usual,
                const Ptr<const AttributeChecker>& checker);

/**
 * Gives each default of @p type that the user has set to the flag of the same name.
 * @param isGiven Whether the user also gave the flag of a name; by default, @p flags is asked.
 * @throws InputError if there is no such flag, it refuses the value, or it was given another
 */
void AdoptSettings(const TypeId& type,
                   Flags& flags,
                   const std::function<bool(const std::string&)>& isGiven = {});

} // namespace ns3::innet

#endif // INNET_SETTINGS_H
