// SPDX-License-Identifier: GPL-2.0-only

#ifndef CHAKRA_FILE_H
#define CHAKRA_FILE_H

#include "ns3/gzip-file.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// What matters of a Node of Chakra's et_def.proto. Attributes may have any type of number.
struct ChakraRecord
{
    /// The values of NodeType.
    enum Type : uint8_t
    {
        INVALID,
        METADATA,
        MEMORY_LOAD,
        MEMORY_STORE,
        COMPUTE,
        SEND,
        RECEIVE,
        COLLECTIVE,
    };

    uint64_t id = 0;                     ///< Unique in its file.
    std::string name;                    ///< UTF-8, cut short if it is very long.
    Type type = INVALID;                 ///< What it does.
    std::vector<uint64_t> parents;       ///< The ids of the nodes that it waits for.
    uint64_t microseconds = 0;           ///< Its measured duration.
    std::string processGroups;           ///< PyTorch's list, if this is the node that has it.
    bool onCpu = false;                  ///< is_cpu_op.
    double operations = 0;               ///< num_ops.
    std::optional<uint64_t> collective;  ///< comm_type.
    std::optional<uint64_t> bytes;       ///< comm_size.
    std::optional<uint64_t> source;      ///< comm_src.
    std::optional<uint64_t> destination; ///< comm_dst.
    double tag = 0;                      ///< comm_tag.
    std::string group;                   ///< pg_name.
    std::vector<bool> dimensions;        ///< involved_dim.
};

/// Reads a rank's file, gzipped or not, one record at a time.
class ChakraFile
{
  public:
    static constexpr uint64_t MAX_BYTES = uint64_t{4} << 30;         ///< Once unpacked.
    static constexpr uint64_t MAX_RECORD_BYTES = uint64_t{16} << 20; ///< Of one record.
    static constexpr uint64_t MAX_EXPANSION = 200; ///< By gzip, of more than MAX_RECORD_BYTES.

    /// Opens the file, and reads its first record, the metadata.
    explicit ChakraFile(std::string path);

    /// @return The next node, unless the file has ended.
    std::optional<ChakraRecord> Next();

    /// @return Whether symbolic_tensor_graph wrote it.
    bool IsSymbolic() const;

    /// Throws an InputError that names the file and the last record, counted from 1.
    [[noreturn]] void Fail(const std::string& message) const;

  private:
    bool ReadRecord();

    GzipFile m_file;          ///< The records.
    std::string m_record;     ///< The last one.
    std::size_t m_number = 0; ///< Of that record.
    uint64_t m_bytes = 0;     ///< Up to its end.
    bool m_symbolic = false;  ///< From the metadata.
};

} // namespace ns3::innet

#endif // CHAKRA_FILE_H
