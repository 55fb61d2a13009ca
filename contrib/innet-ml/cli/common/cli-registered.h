// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_REGISTERED_H
#define CLI_REGISTERED_H

#include <vector>

namespace ns3::innet
{

/**
 * Adds an export target, a validation or a calibration to the tool, from the folder of the system
 * that it is about. Define one at namespace scope, and give the command that part in parts.txt.
 */
template <typename Item>
struct Registered
{
    /// Adds @p items.
    explicit Registered(const std::vector<Item>& items)
    {
        GetAll().insert(GetAll().end(), items.begin(), items.end());
    }

    /// @return All that the program's parts have added, in the order of those parts.
    static std::vector<Item>& GetAll()
    {
        static std::vector<Item> all;
        return all;
    }
};

} // namespace ns3::innet

#endif // CLI_REGISTERED_H
