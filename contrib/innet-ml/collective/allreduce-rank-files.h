// SPDX-License-Identifier: GPL-2.0-only

#ifndef ALLREDUCE_RANK_FILES_H
#define ALLREDUCE_RANK_FILES_H

#include "allreduce-settings.h"

#include <optional>
#include <string>
#include <vector>

/**
 * @file
 * A worker's vector as a file: numbers separated by commas or line ends, with no header.
 */

namespace ns3::innet
{

/**
 * Reads data-rank-0.csv, data-rank-1.csv and so on. Throws an InputError that names the file and
 * line for one that is missing, of another length, or holds what is not a finite value of @p type.
 * @param workers How many to read; if not given, as many as the folder has.
 */
std::vector<std::vector<uint32_t>> ReadRankFiles(const std::string& folder,
                                                 ElementType type,
                                                 std::optional<uint32_t> workers);

/// Writes a vector, a number a line.
void WriteRankFile(const std::string& path, ElementType type, const std::vector<uint32_t>& words);

/// @return An element as the shortest text that reads back exactly.
std::string FormatElement(ElementType type, uint32_t bits);

} // namespace ns3::innet

#endif // ALLREDUCE_RANK_FILES_H
