<?php
function parse(string $row): int
{
    throw new InvalidArgumentException("row '$row' has no price");
}

function import(array $rows): void
{
    array_map('parse', $rows);
}

import(['apple']);
