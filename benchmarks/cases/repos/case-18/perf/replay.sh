#!/bin/sh
cut -d' ' -f7 access.txt | grep '^/products/' | while read -r path; do
  curl -s "https://staging.shop.example$path" | cksum
done
