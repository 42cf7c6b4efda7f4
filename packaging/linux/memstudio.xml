<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-memstudio-workspace">
    <comment>memstudio workspace</comment>
    <icon name="memstudio"/>
    <glob pattern="*.memdb"/>
  </mime-type>
</mime-info>
