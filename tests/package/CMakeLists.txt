# An external project, which finds the installed package. check.cmake builds and runs it.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(unmix REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE unmix::unmix)
