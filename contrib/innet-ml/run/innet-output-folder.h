// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_OUTPUT_FOLDER_H
#define INNET_OUTPUT_FOLDER_H

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ns3::innet
{

/**
 * The folder that a command writes to. Files are written aside and appear only on Commit, so an
 * error, a kill, a full disk or a power cut leaves the earlier result or the new one. The folder
 * keeps a record of what we wrote, and no other file, nor one that was changed since, is ever lost.
 */
class OutputFolder
{
  public:
    /**
     * Creates and locks the folder; throws InputError if it cannot be written or is in use.
     * @param path The folder; if empty, the first free "results/<stem>-N".
     * @param stem Names the default folder.
     * @param force Whether an earlier result may be replaced, and a user's file be moved aside.
     */
    OutputFolder(const std::string& path, const std::string& stem, bool force);

    /// Discards what was not committed, and the folder itself if it was new and is empty.
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// Makes a folder fit to read: finishes a commit that a kill or a power cut has broken off.
    static void Recover(const std::string& path);

    /// @return The folder.
    const std::string& GetPath() const;

    /// Lets files that are as we wrote them be replaced without force.
    void AllowUpdate();

    /// Throws InputError if writing @p name would replace a file without leave.
    void CheckFree(const std::string& name) const;

    /// @return The folder in which files wait for Commit, which checks those put there directly.
    const std::string& GetStaging();

    /// @return Where to write the file @p name (which may have folders in it) until Commit.
    std::string Stage(const std::string& name);

    /// Stages a whole file.
    void Write(const std::string& name, std::string_view content);

    /// @return The names of the files staged since the last Close, sorted.
    std::vector<std::string> ListStaged() const;

    /**
     * Makes those files one result, which at Commit takes the place of the earlier one.
     * @param marker The file that says the result is whole: removed first and written last.
     */
    void Close(const std::string& marker);

    /// Closes the result @p marker, and moves all results into the folder as one.
    void Commit(const std::string& marker = "");

  private:
    struct State;

    std::unique_ptr<State> m_state; ///< Kept out of this header, which every exporter includes.
};

} // namespace ns3::innet

#endif // INNET_OUTPUT_FOLDER_H
