# SPDX-License-Identifier: GPL-3.0-or-later
# A user's project, which .ci/install builds against an installed gr-flcss.
cmake_minimum_required(VERSION 3.22)
project(power C CXX)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks)
find_package(gnuradio-flcss 0.1 REQUIRED)
add_executable(power power.cc)
target_link_libraries(power gnuradio::gnuradio-flcss gnuradio::gnuradio-blocks)
