// SPDX-License-Identifier: GPL-2.0-only
// A libFuzzer target for the P4 front end. docs/devices/import-p4.md says how to run it.

#include "ns3/innet-output-file.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-engine.h"
#include "ns3/source-preprocessor.h"

#include <algorithm>
#include <cstring>
#include <random>

using namespace ns3::innet;
using namespace ns3::innet::pisa;

namespace
{

/// The preprocessor would take most of the time, so it runs once for each architecture.
std::string
Declare(const std::string& architecture)
{
    const TemporaryFolder folder;
    const std::string path = folder.Write("empty.p4", Concat("#include <", architecture, ".p4>\n"));
    return source::Preprocess(path, {}).GetText();
}

/// Runs a few packets, unless the program's arrays might fill the memory.
void
Run(const Program& program)
{
    const auto areSmall = [](const auto& arrays) {
        return std::all_of(arrays.begin(), arrays.end(), [](const auto& array) {
            return array.size <= 4096;
        });
    };
    if (areSmall(program.registers) && areSmall(program.meters) && areSmall(program.counters))
    {
        Engine engine(program);
        engine.SetMaxPasses(4);
        for (const uint8_t byte : {0, 1, 255})
        {
            engine.Process(std::vector<uint8_t>(3 + byte * 70 % 200, byte), 1);
        }
    }
}

/// @return the start and the length of a word, or else of a line or a statement
std::pair<size_t, size_t>
Pick(std::string_view text, const char* stops, std::minstd_rand& random)
{
    const size_t begin = text.find_last_of(stops, random() % text.size()) + 1;
    const size_t first = std::min(text.find_first_not_of(stops, begin), text.size());
    return {first, std::min(text.find_first_of(stops, first), text.size()) - first};
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

/// Changed bytes mostly break the syntax, so most often a whole word or statement is replaced.
extern "C" size_t
LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed)
{
    static const std::vector<std::string> edges = SplitWords(
        "0 1 -1 7 64 65 513 16384 4294967296 0w0 1s1 128w1 _ {} {#} ... true \"a\" bit int bool "
        "void varbit tuple error header struct header_union in out inout exit return next last");
    std::minstd_rand random(seed);
    if (size == 0 || random() % 8 == 0)
    {
        return LLVMFuzzerMutate(data, size, most);
    }
    std::string text(data, data + size);
    const bool isWord = random() % 3 != 0;
    const char* stops = !isWord ? ";{}" : random() % 2 == 0 ? " \t\n,;:()[]{}<>." : " \t\n,;:(){}";
    const auto [from, length] = Pick(text, stops, random);
    const auto [to, replaced] = Pick(text, stops, random);
    const bool isEdge = isWord && random() % 3 == 0;
    text.replace(to, replaced, isEdge ? edges[random() % edges.size()] : text.substr(from, length));
    size = std::min(text.size(), most);
    std::memcpy(data, text.data(), size);
    return size;
}

/// The input may be refused with an InputError. Any other exception is a finding.
extern "C" int
LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    static const std::string v1model = Declare("v1model");
    static const std::string tna = Declare("tna");
    static const std::string t2na = Declare("t2na");
    const std::string text(data, data + size);
    const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
    try
    {
        Run(CompileP4((!has("Pipeline") ? v1model : has("t2na") ? t2na : tna) + text, "fuzz"));
    }
    catch (const InputError&)
    {
        return 0;
    }
    return 0;
}
