// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_OUTPUT_FILE_H
#define INNET_OUTPUT_FILE_H

#include <cstdio>
#include <string>
#include <string_view>

namespace ns3::innet
{

/// A file that is written in pieces. A failure, such as a full disk, is an InputError.
class OutputFile
{
  public:
    /// Creates or empties the file.
    explicit OutputFile(std::string path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    /// Appends bytes.
    void Write(std::string_view bytes);

    /// Finishes the file; a second call does nothing. Only then is it known to be whole.
    void Close();

  private:
    [[noreturn]] void Fail() const;

    std::string m_path; ///< The name in errors.
    std::FILE* m_file;  ///< Null once closed.
};

/// Replaces a file in one step: a reader, or a crash, sees the old content or the new.
void WriteFileAtomically(const std::string& path, std::string_view content);

/// A new private folder under the system's temporary one, removed with this object.
class TemporaryFolder
{
  public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    /// @return The path of @p name in the folder, or with no name that of the folder.
    std::string GetPath(const std::string& name = "") const;

    /// Writes a file in the folder. @return Its path.
    std::string Write(const std::string& name, std::string_view content) const;

  private:
    std::string m_path; ///< The folder.
};

} // namespace ns3::innet

#endif // INNET_OUTPUT_FILE_H
