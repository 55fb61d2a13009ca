// SPDX-License-Identifier: GPL-2.0-only

#include "reference-run.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/test-support.h"
#include "ns3/workload-loader.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <zlib.h>

using namespace ns3::innet;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

namespace
{

enum TypeOfNode : uint8_t
{
    META = 1,
    LOAD = 2,
    WORK = 4,
    SEND = 5,
    RECV = 6,
    COLL = 7,
};

/// A Node of a trace, which is named "n" and its id.
struct TestNode
{
    uint64_t id;
    uint64_t type;
    std::vector<uint64_t> parents{};
    std::map<std::string, int64_t> numbers{}; ///< "us" is its duration.
    std::string group{};
    std::vector<uint64_t> controls{};
    std::string processGroups{};
    std::vector<uint32_t> dimensions{};
};

TestNode
Work(uint64_t id, int64_t us, std::vector<uint64_t> parents = {})
{
    return {id, WORK, std::move(parents), {{"us", us}}};
}

TestNode
Coll(uint64_t id,
     int64_t type,
     int64_t bytes,
     std::string group = "",
     std::vector<uint64_t> parents = {})
{
    return {id,
            COLL,
            std::move(parents),
            {{"comm_type", type}, {"comm_size", bytes}},
            std::move(group)};
}

TestNode
Transfer(uint64_t id, uint64_t type, int64_t peer, int64_t tag, std::vector<uint64_t> parents = {})
{
    return {id,
            type,
            std::move(parents),
            {{type == SEND ? "comm_dst" : "comm_src", peer},
             {"comm_tag", tag},
             {"comm_size", 10 + tag}}};
}

std::string
Delimit(const std::string& message)
{
    std::string record;
    protozero::add_varint_to_buffer(&record, message.size());
    return record + message;
}

std::string
Encode(const std::vector<TestNode>& nodes)
{
    std::string file = Delimit("\x0a\x05"
                               "0.0.4");
    for (const TestNode& node : nodes)
    {
        std::string message;
        protozero::pbf_writer out(message);
        out.add_uint64(1, node.id);
        out.add_string(2, node.processGroups.empty() ? Concat("n", node.id) : "process_group:init");
        out.add_uint64(3, node.type);
        for (const uint64_t control : node.controls)
        {
            out.add_uint64(4, control);
        }
        out.add_packed_uint64(5, node.parents.begin(), node.parents.end());
        protozero::pbf_writer(out, 8).add_string(1, "['" + node.processGroups + "']");
        for (const auto& [name, value] : node.numbers)
        {
            if (name == "us")
            {
                out.add_int64(7, value);
                continue;
            }
            protozero::pbf_writer attribute(out, 10);
            attribute.add_string(1, name);
            attribute.add_int64(9, value);
        }
        if (!node.group.empty())
        {
            protozero::pbf_writer attribute(out, 10);
            attribute.add_string(1, "pg_name");
            attribute.add_string(29, node.group);
        }
        if (!node.dimensions.empty())
        {
            protozero::pbf_writer attribute(out, 10);
            attribute.add_string(1, "involved_dim");
            protozero::pbf_writer(attribute, 28)
                .add_packed_uint32(1, node.dimensions.begin(), node.dimensions.end());
        }
        file += Delimit(message);
    }
    return file;
}

using TestTrace = std::vector<std::vector<TestNode>>;

/// @param groups The text of the group file beside it, if it is to have one.
Workload
LoadTrace(const TestTrace& ranks,
          const std::string& groups = "",
          const WorkloadOptions& options = {})
{
    const TemporaryFolder folder;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    {
        folder.Write(Concat("t.", rank, ".et"), Encode(ranks[rank]));
    }
    if (!groups.empty())
    {
        folder.Write("t.json", groups);
    }
    return LoadWorkload(folder.GetPath() + "/t", options).workload;
}

std::string
GetStall(const TestTrace& ranks)
{
    try
    {
        LoadTrace(ranks);
    }
    catch (const CheckError& error)
    {
        return error.what();
    }
    return "no stall";
}

void
WriteGzip(const std::string& path, const std::string& bytes)
{
    gzFile file = gzopen(path.c_str(), "wb");
    ASSERT_EQ(gzfwrite(bytes.data(), 1, bytes.size(), file), bytes.size());
    ASSERT_EQ(gzclose(file), Z_OK);
}

} // namespace

TEST(Gzip, ALayerFileLoadsAsATraceDoes)
{
    const TemporaryFolder folder;
    const std::string path = folder.GetPath("layers.txt.gz");
    const auto pack = [&path](const std::string& text) {
        WriteGzip(path, text);
        return ReadBinaryFile(path);
    };
    const auto load = [&folder](const std::string& bytes) {
        return LoadWorkload(folder.Write("w.txt.gz", bytes), {}).workload.GetBytes(0);
    };
    const std::string head = "\xEF\xBB\xBF"
                             "DATA\r\n1\r\n#" +
                             std::string(200'000, ' ') + "\r\n";
    const std::string row = "a -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 4096 1\r\n";
    const std::string whole = pack(head + row);
    EXPECT_EQ(load(whole), 4096U);
    EXPECT_EQ(load(pack(head) + pack(row)), 4096U);
    EXPECT_THAT(GetInputError([&] { load(whole.substr(0, whole.size() - 4)); }),
                HasSubstr("gzip data is damaged or cut short"));
    const std::string blanks = pack(std::string(1 << 20, ' '));
    EXPECT_THAT(GetInputError([&] { load(Join(std::vector<std::string>(65, blanks), "")); }),
                HasSubstr("larger than the limit of 64MiB once unpacked"));
}

TEST(Chakra, IsFoundByItsPrefixItsFolderOrAnyFile)
{
    const TemporaryFolder folder;
    const std::string file = Encode({Coll(2, 0, 100, "", {1}), Work(1, 5)});
    const std::string prefix = folder.GetPath() + "/my.trace";
    for (int rank = 0; rank < 11; ++rank)
    {
        folder.Write(Concat("my.trace.", rank, ".et"), file);
    }
    WriteGzip(prefix + ".11.et.gz", file);
    WriteGzip(prefix + ".12.et", file);
    for (const std::string& name :
         {prefix, prefix + ".", prefix + ".7.et", prefix + ".11.et.gz", folder.GetPath()})
    {
        const Workload workload = LoadWorkload(name, {}).workload;
        EXPECT_EQ(workload.ranks.size(), 13U) << name;
        EXPECT_EQ(workload.graphs.size(), 1U);
        EXPECT_EQ(workload.GetBytes(12), 100U);
        EXPECT_EQ(RunReference(workload, MICROSECOND), 6 * MICROSECOND);
    }
    EXPECT_THAT(GetInputError([&] {
                    LoadWorkload(prefix, {NANOSECOND, 0, 8});
                }),
                HasSubstr("files for 13 ranks, but the flags ask for 8"));
    folder.Write("my.trace.14.et", file);
    EXPECT_THAT(GetInputError([&] { LoadWorkload(prefix, {}); }), HasSubstr("no file of rank 13"));
    folder.Write("other.0.et", file);
    EXPECT_THAT(GetInputError([&] { LoadWorkload(folder.GetPath(), {}); }),
                HasSubstr("holds 2 traces"));
}

TEST(Chakra, OneFileStandsForAllRanks)
{
    const Workload workload = LoadTrace({{Coll(0, 2, 100)}}, "", {NANOSECOND, 0, 5});
    EXPECT_EQ(workload.GetBytes(4), 500U);
    EXPECT_THAT(workload.notices, Contains(HasSubstr("5 ranks are taken to do alike")));
    RunReference(workload);
    EXPECT_THAT(GetInputError([] { LoadTrace({{Coll(0, 2, 100, "3")}}); }),
                HasSubstr("group '3', whose other ranks have no files"));
}

TEST(Chakra, GroupsComeFromAFileFromPyTorchOrFromTheirUse)
{
    TestTrace ranks;
    for (int rank = 0; rank < 4; ++rank)
    {
        ranks.push_back({Coll(1, 2, 100, rank < 2 ? "1" : "2"), Coll(2, 7, 7, "0", {1})});
    }
    const auto check = [](const Workload& workload, GroupKind kind) {
        const WorkloadGroup& group = workload.groups.at(workload.ranks[3].groups.at(0));
        EXPECT_THAT(group.ranks, ElementsAre(2, 3));
        EXPECT_EQ(group.kind, kind);
        EXPECT_EQ(workload.GetBytes(3), 207U);
        EXPECT_EQ(workload.graphs.size(), 1U);
        RunReference(workload);
    };
    check(LoadTrace(ranks), GroupKind::OTHER);
    EXPECT_THAT(LoadTrace(ranks).notices, Contains(HasSubstr("2 groups are in no list")));
    check(LoadTrace(ranks, R"({"1": [0, 1], "2": {"kind": "expert", "ranks": [3, 2]}})"),
          GroupKind::EXPERT);
    for (const auto& [groups, cause] :
         {std::pair(R"({"1": [0, 1]})", "t.json has no group '2'"),
          {R"({"1": [0, 1], "2": [1, 3]})", "t.2.et: record 2, 'n1': rank 2 is not in group '2'"},
          {R"({"1": [0, 1, 1]})", "rank 1 is there twice"},
          {R"({"1": [0, 4]})", "no file for rank 4"}})
    {
        EXPECT_THAT(GetInputError([&, &groups = groups] { LoadTrace(ranks, groups); }),
                    HasSubstr(cause));
    }

    // Both groups have one name, and each rank lists only its own.
    for (int rank = 0; rank < 4; ++rank)
    {
        ranks[rank][0].group = "1";
        ranks[rank].push_back({3, META});
        ranks[rank].back().processGroups =
            Concat(R"([{"pg_name": "0", "ranks": [], "group_size": 4}, {"pg_name": "1", )",
                   R"("pg_desc": "TENSOR_MODEL_PARALLEL_GROUP", "ranks": )",
                   rank < 2 ? "[0, 1]}]" : "[2, 3]}]");
    }
    check(LoadTrace(ranks), GroupKind::TENSOR);
    ranks.resize(2);
    EXPECT_THAT(GetInputError([&] { LoadTrace(ranks); }), HasSubstr("files for only 2 ranks"));
}

TEST(Chakra, DimensionsAreANodeAndTheRest)
{
    std::vector<TestNode> nodes = {Coll(1, 0, 8), Coll(2, 0, 8, "", {1})};
    nodes[0].dimensions = {1, 0, 0};
    nodes[1].dimensions = {0, 1, 1};
    WorkloadOptions options;
    options.gpusPerNode = 2;
    const Workload workload = LoadTrace(TestTrace(6, nodes), "", options);
    EXPECT_THAT(workload.groups[workload.ranks[3].groups.at(0)].ranks, ElementsAre(2, 3));
    EXPECT_THAT(workload.groups[workload.ranks[3].groups.at(1)].ranks, ElementsAre(1, 3, 5));
}

TEST(Chakra, TimesComeFromDurationsOrOperations)
{
    TestNode call = Work(3, 40);
    call.numbers.insert({{"rf_id", 1}, {"is_cpu_op", 1}});
    call.controls = {3, 99}; // PyTorch's callers, which are no dependencies.
    const Workload workload =
        LoadTrace({{Work(1, 5), {2, WORK, {}, {{"num_ops", 1000000000}}, "", {1}}, call}});
    EXPECT_EQ(workload.GetCompute(0), 7 * MICROSECOND);
    EXPECT_EQ(RunReference(workload), 40 * MICROSECOND);
    EXPECT_THAT(workload.notices, ElementsAre(HasSubstr("--gpu-tflops=500")));
}

TEST(Chakra, TransfersMeetByTagAndASendWaitsForNoReceive)
{
    // Each sends before it receives, and rank 1 takes its messages in the other order.
    const Workload workload = LoadTrace({{Transfer(1, SEND, 1, 5),
                                          Work(2, 10, {1}),
                                          Transfer(3, SEND, 1, 2, {2}),
                                          Transfer(4, RECV, 1, 0, {3})},
                                         {Transfer(1, SEND, 0, 0),
                                          Transfer(2, RECV, 0, 2, {1}),
                                          Transfer(3, RECV, 0, 5, {2}),
                                          Work(4, 20, {3})}});
    EXPECT_EQ(workload.GetBytes(0), 27U);
    EXPECT_EQ(RunReference(workload, 0, MICROSECOND), 32 * MICROSECOND);
}

TEST(Chakra, OrderingAGroupKeepsAPipelineFull)
{
    // As symbolic_tensor_graph writes it: nothing orders micro-batches, and each is listed whole.
    TestTrace ranks(4);
    for (uint64_t id = 0; id < 40; id += 10)
    {
        for (const int rank : {0, 1})
        {
            const auto tag = static_cast<int64_t>(id);
            ranks[rank].insert(ranks[rank].end(),
                               {Work(id, 1),
                                Coll(id + 1, 0, 8, "1", {id}),
                                Transfer(id + 2, SEND, rank + 2, tag, {id + 1}),
                                Transfer(id + 3, RECV, rank + 2, tag),
                                Coll(id + 4, 0, 8, "1", {id + 3})});
            ranks[rank + 2].insert(ranks[rank + 2].end(),
                                   {Transfer(id, RECV, rank, tag),
                                    Work(id + 1, 100, {id}),
                                    Transfer(id + 2, SEND, rank, tag, {id + 1})});
        }
    }
    // In the file's order, each micro-batch would wait for the one before to come back.
    const Workload workload = LoadTrace(ranks);
    EXPECT_EQ(RunReference(workload), 101 * MICROSECOND);
    EXPECT_EQ(workload.graphs.size(), 2U);
}

TEST(Chakra, ATraceThatCannotFinishNamesWhatWaitsForWhat)
{
    EXPECT_THAT(GetStall({{Work(1, 1, {2}), Work(2, 1, {1})}}),
                HasSubstr("record 3, 'n2', and record 2, 'n1', wait for each other"));
    EXPECT_THAT(
        GetStall({{Transfer(1, RECV, 1, 3)}, {Transfer(1, SEND, 0, 4)}}),
        HasSubstr("'n1' of rank 0 waits for a send with tag 3, which rank 1 does not have"));
    EXPECT_THAT(GetStall({{Coll(1, 0, 8), Coll(2, 0, 8)}, {Coll(1, 0, 8)}}),
                HasSubstr("'n2' of rank 0 waits for rank 1, which has only 1 collectives"));
    EXPECT_THAT(GetStall({{Coll(1, 0, 8), Transfer(2, SEND, 1, 0, {1})},
                          {Transfer(3, RECV, 0, 0), Work(4, 1, {3}), Coll(5, 0, 8, "", {4})}}),
                HasSubstr("'n1' of rank 0 waits for 'n5' of rank 1, which waits for 'n3' of rank "
                          "1, which waits for 'n2' of rank 0, which waits for the first"));
}

TEST(Chakra, WhatABadLinkOfItsTracesLeavesIsNamed)
{
    const std::vector<TestNode> idle = {Work(1, 0), Coll(2, 0, 0)};
    EXPECT_THAT(GetInputError([&] { LoadTrace({idle, idle}); }), HasSubstr("no node has a dur"));
    const std::vector<TestNode> sizeless = {Work(1, 5), Coll(2, 0, 0)};
    EXPECT_THAT(LoadTrace({sizeless, sizeless}).notices,
                Contains(HasSubstr("2 nodes are collectives of no bytes")));
}

TEST(Chakra, ErrorsNameTheRecord)
{
    for (const auto& [ranks, cause] : std::vector<std::pair<TestTrace, std::string>>{
             {{{}}, "the trace has no nodes"},
             {{{Work(1, 1), Work(1, 1)}}, "t.0.et: record 3, 'n1': record 2 has the id 1 too"},
             {{{Work(1, 1, {7})}}, "record 2, 'n1': it waits for id 7"},
             {{{Work(1, -1)}}, "longer than the limit"},
             {{{{1, 8}}}, "record 2: Chakra has no node type 8"},
             {{{{1, LOAD}}}, "remote memory"},
             {{{{1, COLL}}}, "needs a comm_type"},
             {{{Coll(1, 3, 8)}}, "no gather or scatter"},
             {{{Coll(1, 0, -8)}}, "comm_size is -8"},
             {{{Coll(1, 0, 1LL << 41)}}, "at most 1TiB"},
             {{{Transfer(1, SEND, 1, 0)}}, "rank 1, for which the trace has no file"},
             {{{{1, SEND, {}, {{"comm_size", 1}}}}}, "its peer is not known"},
             {{{Coll(1, 0, 8)}, {Coll(1, 0, 9)}},
              "meets 'n1' of rank 0, but has 9 bytes and not 8"},
             {{{Coll(1, 0, 8)}, {Coll(1, 7, 8)}}, "another comm_type"}})
    {
        EXPECT_THAT(GetInputError([&ranks = ranks] { LoadTrace(ranks); }), HasSubstr(cause));
    }
}

TEST(Chakra, ADamagedFileOrABombIsRefused)
{
    const TemporaryFolder folder;
    const std::string path = folder.GetPath() + "/t.0.et";
    const auto load = [&path] { LoadWorkload(path, {}); };
    const std::string file = Encode({Work(1, 5)});
    for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "is empty"},
             {file.substr(0, file.size() - 1), "record 2: the file ends within it"},
             {file.substr(8), "record 1: a Chakra trace begins with its metadata"},
             {file + "\xff\xff\xff\x7f", "record 3: it is longer than the limit of 16MiB"},
             {file + "\x01\x0f", "record 3: it is no protocol buffer"}})
    {
        folder.Write("t.0.et", bytes);
        EXPECT_THAT(GetInputError(load), HasSubstr(cause));
    }
    WriteGzip(path, file);
    const std::string packed = ReadBinaryFile(path);
    folder.Write("t.0.et", packed.substr(0, packed.size() - 4));
    EXPECT_THAT(GetInputError(load), HasSubstr("gzip data is damaged or cut short"));

    std::vector<TestNode> nodes = {{1, WORK}, {2, WORK}};
    nodes[0].processGroups = nodes[1].processGroups = std::string(9U << 20, ' ');
    WriteGzip(path, Encode(nodes));
    EXPECT_THAT(GetInputError(load), HasSubstr("more than the limit of 200 times"));
}

TEST(Chakra, AnyTraceThatCanFinishStillCanWithAllItsBytes)
{
    // Operations are drawn in one order for all ranks, and each file then lists them in another.
    std::mt19937 random(1);
    for (int round = 0; round < 100; ++round)
    {
        TestTrace ranks(4);
        std::vector<uint64_t> bytes(4);
        const auto add = [&](std::size_t rank, TestNode node) {
            for (int edge = 0; edge < 2 && !ranks[rank].empty(); ++edge)
            {
                node.parents.push_back(ranks[rank][random() % ranks[rank].size()].id);
            }
            bytes[rank] += node.type == RECV || node.type == WORK ? 0 : node.numbers["comm_size"];
            ranks[rank].push_back(node);
        };
        for (uint64_t id = 0; id < 30; ++id)
        {
            const auto rank = static_cast<int64_t>(random() % 4);
            const auto peer = static_cast<int64_t>(rank + 1 + random() % 3) % 4;
            const auto number = static_cast<int64_t>(id);
            const auto kind = random() % 3;
            add(rank,
                kind == 0   ? Work(id, number % 4)
                : kind == 1 ? Transfer(id, SEND, peer, number)
                            : Coll(id, 0, 1 + number, Concat(rank * 4 + peer + 1)));
            if (kind > 0)
            {
                add(peer,
                    kind == 1 ? Transfer(id, RECV, rank, number)
                              : Coll(id, 0, 1 + number, Concat(rank * 4 + peer + 1)));
            }
        }
        for (std::vector<TestNode>& nodes : ranks)
        {
            const auto rest = std::stable_partition(nodes.begin(), nodes.end(), [](const auto& n) {
                return n.type == COLL;
            });
            std::shuffle(rest, nodes.end(), random);
        }
        const Workload workload = LoadTrace(ranks);
        RunReference(workload, 1, 1);
        for (uint32_t rank = 0; rank < 4; ++rank)
        {
            EXPECT_EQ(workload.GetBytes(rank), bytes[rank]);
        }
    }
}

TEST(Chakra, FlagsThatChangeNothingAreNamed)
{
    const TemporaryFolder folder;
    WorkloadOptions options;
    options.groups = folder.Write("groups.json", R"({"a": [0, 1]})");
    options.askedTflops = 1;
    const std::vector<TestNode> plain = {Work(1, 5), Coll(2, 0, 100)};
    EXPECT_THAT(
        LoadTrace({plain, plain}, "", options).notices,
        ElementsAre(HasSubstr("--gpu-tflops has no effect"), HasSubstr("--groups has no effect")));
    const std::vector<TestNode> named = {{1, WORK, {}, {{"num_ops", 9}}}, Coll(2, 0, 100, "a")};
    EXPECT_THAT(LoadTrace({named, named}, "", options).notices,
                ElementsAre(HasSubstr("take their num_ops")));
    for (const int64_t type : {0, 2})
    {
        const std::string path = folder.Write("one.et", Encode({Coll(1, type, 100)}));
        const std::vector<std::string> idle = LoadWorkload(path, {}).idleFlags;
        EXPECT_EQ(std::count(idle.begin(), idle.end(), "all-gather-bytes"), type == 0 ? 1 : 0);
    }
}
