// SPDX-License-Identifier: GPL-2.0-only

#ifndef GZIP_FILE_H
#define GZIP_FILE_H

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

struct gzFile_s;

namespace ns3::innet
{

/// Reads a file that may be gzipped. Throws InputError if it is unreadable or damaged.
class GzipFile
{
  public:
    explicit GzipFile(std::string path);

    /// @return How many bytes were read, which is below @p size only at the end.
    std::size_t Read(char* bytes, std::size_t size);

    /// @return All that is left, which may not be more than @p maxBytes.
    std::string ReadAll(uint64_t maxBytes);

    /// @return How much of the file, as it is stored, has been read. It costs a system call.
    uint64_t GetOffset() const;

    /// @return The path as the user gave it.
    const std::string& GetPath() const;

  private:
    std::string m_path;                                   ///< For errors.
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file; ///< zlib passes plain files through.
};

} // namespace ns3::innet

#endif // GZIP_FILE_H
