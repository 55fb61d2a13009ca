// SPDX-License-Identifier: GPL-2.0-only

#include "innet-digest.h"

#include <array>
#include <cinttypes>
#include <cstdio>

namespace ns3::innet
{

namespace
{

constexpr uint64_t FNV_BASIS = 0xcbf29ce484222325;
constexpr uint64_t FNV_PRIME = 0x100000001b3;

uint64_t
Absorb(uint64_t hash, const char* bytes, std::size_t size)
{
    for (std::size_t i = 0; i < size; ++i)
    {
        hash = (hash ^ static_cast<uint8_t>(bytes[i])) * FNV_PRIME;
    }
    return hash;
}

std::string
ToHex(uint64_t hash)
{
    std::array<char, 17> text{};
    std::snprintf(text.data(), text.size(), "%016" PRIx64, hash);
    return text.data();
}

} // namespace

std::string
DigestFile(const std::string& path)
{
    std::FILE* file = std::fopen(path.c_str(), "rbe");
    if (file == nullptr)
    {
        return "";
    }
    uint64_t hash = FNV_BASIS;
    std::array<char, 1 << 16> piece;
    while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), file))
    {
        hash = Absorb(hash, piece.data(), size);
    }
    std::fclose(file);
    return ToHex(hash);
}

std::string
DigestText(std::string_view text)
{
    return ToHex(Absorb(FNV_BASIS, text.data(), text.size()));
}

} // namespace ns3::innet
