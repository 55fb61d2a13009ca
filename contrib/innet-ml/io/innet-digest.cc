// SPDX-License-Identifier: GPL-2.0-only

#include "innet-digest.h"

#include "ns3/hash-fnv.h"

#include <array>
#include <fmt/core.h>
#include <fstream>

namespace ns3::innet
{

std::string
DigestFile(const std::string& path)
{
    Hash::Function::Fnv1a hash; // Each call goes on from the last.
    std::string digest;
    std::array<char, 1 << 16> piece;
    for (std::ifstream file(path, std::ios::binary); file;)
    {
        file.read(piece.data(), piece.size());
        digest = fmt::format("{:016x}", hash.GetHash64(piece.data(), file.gcount()));
    }
    return digest;
}

std::string
DigestText(std::string_view text)
{
    return fmt::format("{:016x}", Hash::Function::Fnv1a().GetHash64(text.data(), text.size()));
}

} // namespace ns3::innet
