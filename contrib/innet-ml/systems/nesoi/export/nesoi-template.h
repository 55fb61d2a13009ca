// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_TEMPLATE_H
#define NESOI_TEMPLATE_H

#include "ns3/nesoi-resources.h"

namespace ns3::innet::nesoi
{

/**
 * Fills in a template. A placeholder is a whole word: one that the user defines, or one of the
 * form `__NAME__`, which must be known. The user's text may hold placeholders in turn, to a depth
 * of 8; the compiler's is taken as it is.
 * @param resources the template, and the user's placeholders, which hide the compiler's
 * @param builtIn the compiler's placeholders
 * @return the program, of at most 64 MiB
 */
std::string FillTemplate(const LayerResources& resources,
                         const std::map<std::string, std::string>& builtIn);

} // namespace ns3::innet::nesoi

#endif // NESOI_TEMPLATE_H
