// SPDX-License-Identifier: GPL-2.0-only

#include "allreduce-rank-files.h"

#include "allreduce-words.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>

namespace ns3::innet
{

namespace
{

constexpr std::string_view PREFIX = "data-rank-";

/// @return One more than the highest rank that has a file, so that a gap is found to be missing.
uint32_t
CountRanks(const std::string& folder)
{
    uint32_t count = 1;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
    {
        const std::string name = entry.path().filename();
        if (StartsWith(name, PREFIX))
        {
            uint16_t rank = 0;
            const char* end = name.data() + name.size();
            const auto read = std::from_chars(name.data() + PREFIX.size(), end, rank);
            if (read.ec == std::errc() && std::string_view(read.ptr) == ".csv")
            {
                count = std::max<uint32_t>(count, rank + 1);
            }
        }
    }
    return count;
}

uint32_t
ReadElement(const CsvReader& csv, std::size_t cell, ElementType type)
{
    if (type == ElementType::FLOAT32)
    {
        const auto value = static_cast<float>(csv.GetReal(cell));
        if (!std::isfinite(value))
        {
            csv.Fail(Quote(csv.GetText(cell)) + " is infinite as a float32");
        }
        return BitsOfFloat(value);
    }
    try
    {
        return static_cast<uint32_t>(type == ElementType::INT32
                                         ? csv.GetInteger(cell, INT32_MIN, INT32_MAX)
                                         : csv.GetInteger(cell, 0, UINT32_MAX));
    }
    catch (const InputError& error)
    {
        const bool number = TryParseReal(csv.GetText(cell)).has_value();
        throw InputError(Concat(error.what(), number ? "; --dtype sets the element type" : ""));
    }
}

/// @return Whether the current row may be one number with a decimal comma, such as "-0,25".
bool
MayBeOneNumber(const CsvReader& csv)
{
    const bool whole = csv.GetText(0).find_first_not_of("+-0123456789") == std::string::npos;
    const std::string& decimals = csv.GetText(1);
    return csv.GetSize() <= 2 && whole &&
           decimals.substr(0, ToLower(decimals).find('e')).find_first_not_of("0123456789") ==
               std::string::npos;
}

std::vector<uint32_t>
ReadVector(const std::string& path, ElementType type)
{
    std::vector<uint32_t> words;
    std::size_t rows = 0;
    bool mayBeColumn = type == ElementType::FLOAT32;
    for (CsvReader csv(path, {}, CsvHeader::NONE); csv.Next(); ++rows)
    {
        const std::string& first = csv.GetText(0);
        if (rows == 0 && std::isalpha(static_cast<uint8_t>(first[0])) != 0 && !TryParseReal(first))
        {
            csv.Fail(Quote(first) + " is not a number; a rank file has no header or title");
        }
        mayBeColumn = mayBeColumn && MayBeOneNumber(csv);
        for (std::size_t cell = 0; cell < csv.GetSize(); ++cell)
        {
            words.push_back(ReadElement(csv, cell, type));
        }
    }
    if (words.empty())
    {
        throw InputError(path, 0, "holds no numbers");
    }
    if (mayBeColumn && rows > 1 && words.size() > rows)
    {
        throw InputError(path,
                         0,
                         "its rows may be pairs of whole numbers, or numbers with decimal commas; "
                         "write them with decimal points");
    }
    return words;
}

} // namespace

std::vector<std::vector<uint32_t>>
ReadRankFiles(const std::string& folder, ElementType type, std::optional<uint32_t> workers)
{
    std::error_code error;
    if (!std::filesystem::is_directory(folder, error))
    {
        throw InputError(Quote(folder) + " is not a folder; it should hold data-rank-0.csv and on");
    }
    const uint32_t count = workers ? *workers : CountRanks(folder);
    std::vector<std::vector<uint32_t>> vectors;
    for (uint32_t rank = 0; rank < count; ++rank)
    {
        const std::string path = std::filesystem::path(folder) / Concat(PREFIX, rank, ".csv");
        vectors.push_back(ReadVector(path, type));
        if (vectors.back().size() != vectors[0].size())
        {
            throw InputError(path,
                             0,
                             Concat("its length is ",
                                    vectors.back().size(),
                                    ", but that of data-rank-0.csv is ",
                                    vectors[0].size()));
        }
    }
    return vectors;
}

std::string
FormatElement(ElementType type, uint32_t bits)
{
    if (type != ElementType::FLOAT32)
    {
        return type == ElementType::INT32 ? Concat(static_cast<int32_t>(bits)) : Concat(bits);
    }
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.begin(), text.end(), FloatFromBits(bits)).ptr};
}

void
WriteRankFile(const std::string& path, ElementType type, const std::vector<uint32_t>& words)
{
    OutputFile file(path);
    for (const uint32_t bits : words)
    {
        file.Write(FormatElement(type, bits) + '\n');
    }
    file.Close();
}

} // namespace ns3::innet
