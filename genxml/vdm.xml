<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!-- The vertex control stream. The Tessellate block has no layout here: no driver emits it. -->
<g13>
  <enum name="vdm_block">
    <value name="ppp_state" is="0"/>
    <value name="barrier" is="1"/>
    <value name="state" is="2"/>
    <value name="index_list" is="3"/>
    <value name="link" is="4"/>
    <value name="tessellate" is="5"/>
    <value name="terminate" is="6"/>
  </enum>

  <enum name="primitive">
    <value name="points" is="0"/>
    <value name="lines" is="1"/>
    <value name="line_strip" is="3"/>
    <value name="line_loop" is="5"/>
    <value name="triangles" is="6"/>
    <value name="triangle_strip" is="9"/>
    <value name="triangle_fan" is="11"/>
    <value name="quads" is="14"/>
    <value name="quad_strip" is="15"/>
  </enum>

  <enum name="index_size">
    <value name="u8" is="0"/>
    <value name="u16" is="1"/>
    <value name="u32" is="2"/>
  </enum>

  <layout name="vdm_header" bytes="4" doc="The first word of any block.">
    <field name="payload" bits="0-28" type="hex"/>
    <field name="block" bits="29-31" type="vdm_block"/>
  </layout>

  <layout name="vdm_ppp_state" bytes="8" doc="Points to a ppp_header and its records.">
    <field name="address" bits="32-63,0-7" type="address"/>
    <field name="size_B" bits="8-15" shift="2"/>
    <field name="block" bits="29-31" type="vdm_block" fixed="ppp_state"/>
  </layout>

  <layout name="vdm_barrier" bytes="4" doc="With no flag set, a no-op.">
    <field name="invalidate_usc" bits="3"/>
    <field name="unknown_4" bits="4"/>
    <field name="unknown_5" bits="5"/>
    <field name="unknown_6" bits="6"/>
    <field name="unknown_8" bits="8"/>
    <field name="unknown_11" bits="11"/>
    <field name="unknown_20" bits="20"/>
    <field name="unknown_24" bits="24"/>
    <field name="unknown_26" bits="26"/>
    <field name="returns" bits="27" doc="Goes back to the word after the link that had with_return."/>
    <field name="block" bits="29-31" type="vdm_block" fixed="barrier"/>
  </layout>

  <layout name="vdm_state" bytes="4" doc="One word follows for each flag, in bit order. The block is padded to a multiple of 8 bytes.">
    <field name="has_restart_index" bits="0"/>
    <field name="has_counts" bits="1" doc="shader_counts"/>
    <field name="has_pipeline" bits="2" doc="usc_pointer"/>
    <field name="has_outputs" bits="3" doc="vdm_outputs"/>
    <field name="has_tessellation" bits="4"/>
    <field name="has_assembly" bits="5" doc="vdm_assembly"/>
    <field name="has_tessellation_scale" bits="7"/>
    <field name="block" bits="29-31" type="vdm_block" fixed="state"/>
  </layout>

  <layout name="vdm_outputs" bytes="4" doc="How many words a vertex has. Mesa gives both fields the same value.">
    <field name="count" bits="0-7"/>
    <field name="count_again" bits="8-15"/>
  </layout>

  <layout name="vdm_assembly" bytes="4">
    <field name="provoking_vertex" bits="0-1"/>
    <field name="unknown_4" bits="4"/>
    <field name="unknown_5" bits="5"/>
    <field name="generate_primitive_id" bits="6"/>
  </layout>

  <layout name="vdm_index_list" bytes="4" doc="A draw. The words that its flags select follow in bit order, except that the buffer's size is last.">
    <field name="buffer_high" bits="0-7" type="hex" if="has_buffer" doc="Bits 32 to 39 of the index buffer's address."/>
    <field name="primitive" bits="8-15" type="primitive"/>
    <field name="restart" bits="16"/>
    <field name="index_size" bits="17-19" type="index_size" if="has_buffer"/>
    <field name="has_buffer_size" bits="20" doc="vdm_buffer_size"/>
    <field name="has_buffer" bits="21" doc="Bits 0 to 31 of the address."/>
    <field name="has_count" bits="22"/>
    <field name="has_instances" bits="23" doc="Never 0."/>
    <field name="has_start" bits="24" doc="The first vertex, or the index bias."/>
    <field name="has_unknown_pair" bits="25" doc="Two words."/>
    <field name="has_indirect" bits="26" doc="vdm_indirect"/>
    <field name="has_unknown_word" bits="27"/>
    <field name="block" bits="29-31" type="vdm_block" fixed="index_list"/>
  </layout>

  <layout name="vdm_indirect" bytes="8" doc="Points to the API's record of 4 words, or 5 if indexed.">
    <field name="address" bits="32-63,0-7" type="address"/>
  </layout>

  <layout name="vdm_buffer_size" bytes="4">
    <field name="size_B" bits="0-31" shift="2"/>
  </layout>

  <layout name="vdm_link" bytes="8">
    <field name="target" bits="32-63,0-7" type="address"/>
    <field name="with_return" bits="28"/>
    <field name="block" bits="29-31" type="vdm_block" fixed="link"/>
  </layout>

  <layout name="vdm_terminate" bytes="32">
    <field name="block" bits="29-31" type="vdm_block" fixed="terminate"/>
  </layout>
</g13>
