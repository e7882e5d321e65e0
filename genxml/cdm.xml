<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- The compute control stream. -->
<g13>
  <enum name="cdm_block">
    <value name="launch" is="0"/>
    <value name="link" is="1"/>
    <value name="terminate" is="2"/>
    <value name="barrier" is="3"/>
    <value name="return" is="4"/>
  </enum>

  <enum name="cdm_mode">
    <value name="direct" is="0"/>
    <value name="indirect_global" is="1"/>
    <value name="indirect_local" is="2"/>
  </enum>

  <layout name="cdm_header" bytes="4" doc="The first word of any block.">
    <field name="payload" bits="0-28" type="hex"/>
    <field name="block" bits="29-31" type="cdm_block"/>
  </layout>

  <layout name="cdm_launch" bytes="8" doc="Then cdm_launch_g14x if the chip has it; then cdm_size (threads) if direct, else cdm_indirect; then cdm_size (workgroup) unless indirect_local.">
    <field name="uniform_halves" bits="1-3" groups="64"/>
    <field name="texture_count" bits="4-8" groups="8"/>
    <field name="samplers" bits="9-11" type="sampler_count"/>
    <field name="preshader_halves" bits="12-15" groups="16"/>
    <field name="mode" bits="27-28" type="cdm_mode"/>
    <field name="block" bits="29-31" type="cdm_block" fixed="launch"/>
    <field name="pipeline" bits="38-63" type="hex" shift="6" doc="The USC words, from usc_exec_base."/>
  </layout>

  <layout name="cdm_launch_g14x" bytes="8" doc="Only on a G14 with several clusters. Its meaning is unknown.">
    <field name="unknown_62" bits="62" fixed="1"/>
  </layout>

  <layout name="cdm_size" bytes="12">
    <field name="x" bits="0-31"/>
    <field name="y" bits="32-63"/>
    <field name="z" bits="64-95"/>
  </layout>

  <layout name="cdm_indirect" bytes="8" doc="Points to three workgroup counts (indirect_global), or to threads and then workgroup size.">
    <field name="address" bits="34-63,0-7" type="address" shift="2"/>
  </layout>

  <layout name="cdm_barrier" bytes="4">
    <field name="flush" bits="0-19" type="hex" doc="Only bit 3, which invalidates the USC cache, is understood."/>
    <field name="unknown_20" bits="20"/>
    <field name="unknown_24" bits="24"/>
    <field name="unknown_26" bits="26"/>
    <field name="returns" bits="27"/>
    <field name="block" bits="29-31" type="cdm_block" fixed="barrier"/>
  </layout>

  <layout name="cdm_link" bytes="8">
    <field name="target" bits="32-63,0-7" type="address"/>
    <field name="with_return" bits="28"/>
    <field name="block" bits="29-31" type="cdm_block" fixed="link"/>
  </layout>

  <layout name="cdm_terminate" bytes="8">
    <field name="block" bits="29-31" type="cdm_block" fixed="terminate"/>
  </layout>

  <layout name="cdm_return" bytes="8">
    <field name="block" bits="29-31" type="cdm_block" fixed="return"/>
  </layout>
</g13>
