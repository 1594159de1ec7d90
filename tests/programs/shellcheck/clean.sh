#!/bin/sh
rm -r $1/build
