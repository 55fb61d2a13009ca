// SPDX-License-Identifier: GPL-2.0-only
// A libFuzzer target for the reader of Chakra traces. docs/reference/workloads.md says how to run
// it.
//
// An input is a group file and the files of up to four ranks, with FILE_MARK between them; one with
// no mark is a single rank's. Most changes spoil a record's length, so a file that has RECORD_MARK
// between its records has their lengths added here.

#include "../workloads/reference-run.h"

#include "ns3/chakra-workload.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <array>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <sys/mman.h>
#include <unistd.h>

using namespace ns3::innet;

namespace
{

constexpr char FILE_MARK = '\xfd';
constexpr char RECORD_MARK = '\xfc';
constexpr std::size_t MAX_FILES = 5;

/// @return The path of the file with that @p number, which now holds @p bytes.
std::string
Store(std::size_t number, const std::string& bytes)
{
    static std::array<int, MAX_FILES> files = {};
    int& file = files.at(number);
    file = file != 0 ? file : memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 ||
        pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size()))
    {
        std::abort();
    }
    return Concat("/proc/self/fd/", file);
}

std::string
AddLengths(const std::string& file)
{
    const std::vector<std::string> records = Split(file, RECORD_MARK);
    std::string bytes;
    for (const std::string& record : records)
    {
        protozero::add_varint_to_buffer(&bytes, record.size());
        bytes += record;
    }
    return records.size() > 1 ? bytes : file;
}

} // namespace

/// A trace may be refused. Any other exception is a finding, as is a workload that cannot run.
extern "C" int
LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    const std::vector<std::string> pieces = Split(std::string(data, data + size), FILE_MARK);
    ChakraFiles files;
    const std::size_t first = pieces.size() > 1 ? 1 : 0;
    if (first == 1 && !pieces[0].empty())
    {
        files.groups = Store(0, pieces[0]);
    }
    for (std::size_t piece = first; piece < std::min(pieces.size(), MAX_FILES); ++piece)
    {
        files.ranks.push_back(Store(piece, AddLengths(pieces[piece])));
    }
    WorkloadOptions options;
    options.defaultRanks = 3;
    options.gpusPerNode = 2;
    try
    {
        RunReference(ReadChakraTrace(files, options));
    }
    catch (const InputError&)
    {
        return 0;
    }
    catch (const CheckError&)
    {
        return 0;
    }
    return 0;
}
