# SPDX-License-Identifier: GPL-3.0-or-later
find_package(UHD REQUIRED)
find_package(SoapySDR REQUIRED)

add_library(software_usrp MODULE usrp.cc)
target_include_directories(software_usrp SYSTEM PRIVATE ${UHD_INCLUDE_DIRS})
target_link_libraries(software_usrp PRIVATE ${UHD_LIBRARIES})

add_library(software_soapy MODULE soapy.cc)
target_link_libraries(software_soapy PRIVATE SoapySDR)
