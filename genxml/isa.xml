<?xml version="1.0"?>
<!-- SPDX-License-Identifier: MIT -->
<!--
  The G13 instruction set. Bit positions are from Mesa's asahi compiler and from applegpu.

  A bit list reads from the least significant bit up: "16-21 42-43". "xN" is the Nth pair of
  extension bits, counted back from the family's tail, and "zero" is a bit that is not stored.

  A format turns named parts of an instruction into an operand. A case applies when the parts
  match its patterns (most significant bit first; letters name bits, "." is another field's).
  Its other attributes set the operand's, from parts, letters or constants. With `signed`, the
  immediate is written as a signed number.

  With size="SHORT LONG", the length bit chooses, and the short form's missing bits are zero.
  Bits that nothing here claims must be zero.

  An instruction with `kill` set ends the helper lanes once it has run.
-->
<isa>
  <enum name="icond" values="eq=0 ult=1 ugt=2 never=3 seq=4 slt=5 sgt=6 snever=7 ne=8 uge=9 ule=10
                             always=11 sne=12 sge=13 sle=14 salways=15"/>
  <!-- min and max are lt and gt, except that NaN loses. -->
  <enum name="fcond" values="eq=0 lt=1 gt=2 min=3 never=4 ge=5 le=6 max=7 ne=8 not_lt=9 not_gt=10
                             not_min=11 always=12 not_ge=13 not_le=14 not_max=15"/>
  <enum name="round" values="zero=0 even=1"/>
  <enum name="convert" values="f_to_u8=0 f_to_s8=1 f_to_u16=2 f_to_s16=3 f_to_u32=4 f_to_s32=5
                               u8_to_f=8 s8_to_f=9 u16_to_f=10 s16_to_f=11 u32_to_f=12 s32_to_f=13"/>
  <!--
    Bit (a + 2 * b) of the value is the result for source bits a and b. But the two that would
    depend only on b give a.
  -->
  <enum name="logic" values="zero=0 nor=1 a_and_not_b=2 mov_3=3 b_and_not_a=4 not=5 xor=6 nand=7
                             and=8 xnor=9 mov=10 a_or_not_b=11 mov_12=12 b_or_not_a=13 or=14
                             ones=15"/>
  <enum name="format" values="i8=0 i16=1 i32=2 f16=3 unorm8=4 snorm8=5 unorm16=6 snorm16=7
                              rgb10a2=8 srgba8=10 rg11b10f=12 rgb9e5=13 rg11b10f_rtz=14
                              rgb9e5_rtz=15"/>
  <enum name="atomic" values="add=0 sub=1 xchg=2 cmpxchg=3 umin=4 smin=5 umax=6 smax=7 and=8 or=9
                              xor=10"/>
  <enum name="reduce" values="and=0 fadd=1 or=2 fmul=3 xor=4 fmin=5 fmax=7 iadd=16 smin=20 smax=22
                              umin=28 umax=30"/>
  <enum name="shuffle" values="index=0 xor=1 up=2 down=3"/>
  <enum name="dim" values="1d=0 1d_array=1 2d=2 2d_array=3 2d_ms=4 3d=5 cube=6 cube_array=7
                           2d_ms_array=8"/>
  <!-- The _uniform modes take their operand from a uniform register. -->
  <enum name="lod" values="auto=0 bias_uniform=1 level_uniform=2 gradient=4 bias=5 level=6
                           bias_min_uniform=9 gradient_min=12 bias_min=13"/>
  <enum name="gather" values="none=0 r=1 g=3 b=5 a=7"/>
  <enum name="position" values="centre=0 sample=1 centroid=2 sample_register=3"/>
  <!-- What each fence does by itself is unknown: Mesa emits them in fixed runs. -->
  <enum name="fence" values="memory=0x96 memory_2=0x9a memory_3=0x99 device_1=0x9d device_2=0x9e
                             image_1=0xaa image_2=0xae image_3=0xa9 image_4=0xad to_texture=0x40
                             unknown_1=0x33 unknown_2=0x03"/>
  <enum name="sr" values="workgroup_x=0 workgroup_y=1 workgroup_z=2
                          local_size_x=4 local_size_y=5 local_size_z=6 simd_groups=7
                          launch_size_x=8 launch_size_y=9 launch_size_z=10
                          tile_width=12 tile_height=13 samples_log2=14 quad_lane=16 core=20 vm_slot=21
                          local_x=48 local_y=49 local_z=50 local_index=51 lane=52 simd_group=53
                          quad_rank=56 quad_active=57 simd_rank=58 simd_active=59
                          coverage=60 back_facing=62 not_helper=63
                          global_x=80 global_y=81 global_z=82 input_coverage=124
                          helper_op=144 helper_arg_lo=146 helper_arg_hi=147"/>

  <format name="dest">
    <case t="sc" file="reg" value="v" size="s" cache="c"/>
  </format>
  <format name="dest64">
    <case t="0c" file="reg" value="v" cache="c"/>
    <case t="1c" v="nnnnnnn0" file="reg" value="zero n" size="1" cache="c"/>
    <case t="1c" v="nnnnnnn1" file="reg" value="zero n" size="2" cache="c"/>
  </format>
  <format name="register">
    <case t="s001" file="reg" value="v" size="s"/>
    <case t="s010" file="reg" value="v" size="s" cache="1"/>
    <case t="s011" file="reg" value="v" size="s" discard="1"/>
    <case t="01sh" file="uniform" value="v h" size="s"/>
  </format>
  <format name="int" extends="register">
    <case t="0000" file="imm" value="v"/>
  </format>
  <format name="int64" extends="int">
    <case t="1101" file="reg" value="v" size="2"/>
    <case t="1110" file="reg" value="v" size="2" cache="1"/>
    <case t="1111" file="reg" value="v" size="2" discard="1"/>
  </format>
  <format name="float" extends="register">
    <case t="0000" file="fimm" value="v"/>
  </format>
  <!-- A selected value has the size of the destination. -->
  <format name="selected">
    <case t="100" file="imm" value="v"/>
    <case t="001" file="reg" value="v" size="s"/>
    <case t="010" file="reg" value="v" size="s" cache="1"/>
    <case t="011" file="reg" value="v" size="s" discard="1"/>
    <case t="11h" file="uniform" value="v h" size="s"/>
  </format>
  <format name="imm">
    <case file="imm" value="v"/>
  </format>
  <format name="reg">
    <case file="reg" value="v" size="s"/>
  </format>
  <format name="reg32">
    <case file="reg" value="v" size="1"/>
  </format>
  <format name="optional32">
    <case t="0" v="00000000" s="0" file="none"/>
    <case t="1" s="1" file="reg" value="v" size="1"/>
  </format>
  <format name="imm_if_set">
    <case t="0" file="reg" value="v"/>
    <case t="1" file="imm" value="v"/>
  </format>
  <format name="reg_if_set">
    <case t="0" file="imm" value="v"/>
    <case t="1" file="reg" value="v"/>
  </format>
  <format name="reg_or_none">
    <case t="0" v="00000000" file="none"/>
    <case t="1" file="reg" value="v"/>
  </format>
  <format name="base">
    <case t="0" file="reg" value="v" size="2"/>
    <case t="1" file="uniform" value="v" size="2"/>
  </format>
  <format name="offset">
    <case t="0" v="00000000nnnnnnnn" file="reg" value="n" size="1"/>
    <case t="1" file="imm" value="v"/>
  </format>
  <format name="signed">
    <case file="imm" value="v" signed="true"/>
  </format>
  <format name="signed_offset">
    <case t="0" v="00000000nnnnnnnn" file="reg" value="n" size="1"/>
    <case t="1" file="imm" value="v" signed="true"/>
  </format>
  <format name="words">
    <case t="0" file="reg" value="v" size="1"/>
    <case t="1" file="uniform" value="v" size="1"/>
  </format>
  <format name="index">
    <case t="00" v="00000000nnnnnnnn" file="reg" value="n" size="1" sx="1"/>
    <case t="10" v="00000000nnnnnnnn" file="reg" value="n" size="1"/>
    <case t="01" file="imm" value="v" sx="1"/>
    <case t="11" file="imm" value="v"/>
  </format>
  <format name="local_base">
    <case t="00" file="reg" value="v"/>
    <case t="10" v="00000000" file="imm"/>
    <case t="h1" file="uniform" value="v h"/>
  </format>
  <format name="local_index">
    <case t="0" v="00000000nnnnnnnn" file="reg" value="n"/>
    <case t="1" file="imm" value="v"/>
  </format>
  <format name="coordinates">
    <case t="0" file="reg" value="v" size="1"/>
    <case t="1" file="reg" value="v"/>
  </format>
  <format name="lod">
    <case t="0000" v="00000000" file="none"/>
    <case t=".100" file="reg" value="v" size="1"/>
    <case t=".1.." file="reg" value="v"/>
    <case t=".0.." file="uniform" value="v"/>
  </format>
  <!-- Bindless: a 64-bit uniform base, and a register with the byte offset. -->
  <format name="heap">
    <case t="0" v="00000" file="none"/>
    <case t="1" file="uniform" value="zero zero v" size="2"/>
  </format>
  <format name="uniform_base">
    <case file="uniform" value="zero zero v" size="2"/>
  </format>
  <format name="texture">
    <case t="00" file="imm" value="v"/>
    <case t="01" file="reg" value="v"/>
    <case t="11" file="reg" value="v" size="1"/>
  </format>
  <format name="heap_offset">
    <case t="0" v="000000000000000000000000nnnnnnnn" file="reg" value="n" size="1"/>
    <case t="1" file="imm" value="v"/>
  </format>
  <format name="compare_offset">
    <case t="00" v="00000000" file="none"/>
    <case file="reg" value="v" size="1"/>
  </format>
  <format name="sample_index">
    <case t=".0" v="00000000" file="none"/>
    <case t="01" file="imm" value="v"/>
    <case t="11" file="reg" value="v"/>
  </format>
  <format name="depth_stencil">
    <case t="1" file="reg" value="v" size="1"/>
    <case t="0" file="reg" value="v"/>
  </format>

  <!-- Operand positions that several families share. -->
  <slot name="d" format="dest" t="7-8" v="9-14 x0"/>
  <slot name="d64" format="dest64" t="7-8" v="9-14 x0"/>
  <slot name="a" format="int" v="16-21 x1" t="22-25"/>
  <slot name="b" format="int" v="28-33 x2" t="34-37"/>
  <slot name="c" format="int" v="40-45 x3" t="46-49"/>
  <slot name="fa" format="float" v="16-21 x1" t="22-25" abs="26" neg="27"/>
  <slot name="fb" format="float" v="28-33 x2" t="34-37" abs="38" neg="39"/>
  <slot name="fc" format="float" v="40-45 x3" t="46-49" abs="50" neg="51"/>
  <slot name="hd" format="dest" t="7 zero" v="9-14 x0"/>
  <slot name="ha" format="float" v="16-21 x1" t="22-24 zero" abs="25" neg="26"/>
  <slot name="hb" format="float" v="28-33 x2" t="34-36 zero" abs="37" neg="38"/>
  <slot name="hc" format="float" v="40-45 x3" t="46-48 zero" abs="49" neg="50"/>
  <slot name="if_true" format="selected" v="40-45 x3" t="46-48" s="8"/>
  <slot name="if_false" format="selected" v="52-57 x4" t="58-60" s="8"/>
  <slot name="data" format="reg" v="10-15 40-41" s="49"/>
  <slot name="base" format="base" v="16-19 36-39" t="27"/>
  <slot name="index" format="index" v="20-23 32-35 56-63" t="24-25"/>
  <slot name="offset" format="offset" v="20-23 32-35 56-63" t="24"/>
  <slot name="local_data" format="reg" v="9-14 60-61" s="8"/>
  <slot name="local_base" format="local_base" v="16-21 58-59" t="22-23"/>
  <slot name="local_index" format="local_index" v="28-33 48-57" t="34"/>
  <slot name="tile_samples" format="reg_if_set" v="42-47 56-57" t="22"/>
  <slot name="tile_xy" format="reg_or_none" v="16-21 58-59" t="55"/>
  <slot name="tested" format="imm_if_set" v="9-14 24-25" t="8"/>
  <slot name="varying" format="reg" v="9-14 56-57" s="8"/>
  <slot name="coefficient" format="reg_if_set" v="16-21 58-59" t="23"/>
  <slot name="sample_index" format="sample_index" v="32-39" t="48-49"/>
  <slot name="image_xy" format="coordinates" v="16-21 58-59" t="47" discard="22"/>
  <slot name="image_heap" format="heap" v="48-52" t="39"/>

  <!-- Moves -->

  <family size="4 6" fixed="0-6=0x62">
    <dest slot="hd"/> <src format="imm" v="16-31"/>
    <op name="mov_imm16"/>
  </family>
  <family size="6 8" fixed="0-6=0x62, 8=1">
    <dest slot="d"/> <src format="imm" v="16-47"/>
    <field name="kill" bits="62"/>
    <op name="mov_imm32"/>
  </family>
  <family size="4" fixed="0-6=0x72">
    <dest slot="d"/>
    <field name="sr" bits="16-21 26-27" enum="sr"/>
    <op name="get_sr"/>
  </family>

  <!-- Integers. The last source of an add is negated, then shifted left. -->

  <family size="8" tail="48" fixed="0-5=0x0e">
    <dest slot="d64"/>
    <src slot="a" format="int64" sx="26"/> <src slot="b" format="int64" sx="38" neg="27"/>
    <field name="shift" bits="39 52-53"/> <field name="saturate" bits="6"/>
    <op name="iadd"/>
  </family>
  <family size="8" fixed="0-5=0x1e">
    <dest slot="d64"/>
    <src slot="a" sx="26"/> <src slot="b" sx="38"/> <src slot="c" format="int64" sx="50" neg="27"/>
    <field name="shift" bits="39 52-53"/> <field name="saturate" bits="6"/>
    <op name="imad"/>
  </family>
  <!-- c is the shift count; a width of 0 is 32. -->
  <family size="8" fixed="0-6=0x2e" opcode="15 26-27">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/> <src slot="c"/>
    <field name="width" bits="38-39 50-51 63"/>
    <op name="bfi" code="0"/> <op name="bfeil" code="1"/> <op name="extr" code="2"/>
    <op name="shlhi" code="4"/> <op name="shrhi" code="5"/>
  </family>
  <family size="8" fixed="0-6=0x2e" opcode="15 26-27">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <op name="asr" code="3"/> <op name="asrh" code="7"/>
  </family>
  <family size="6" fixed="0-6=0x7e">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <field name="logic" bits="26-27 38-39" enum="logic"/>
    <op name="bitop"/>
  </family>
  <family size="6" fixed="0-6=0x3e">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <op name="interleave"/>
  </family>
  <family size="6" fixed="0-6=0x3e" opcode="26-27">
    <dest slot="d"/> <src slot="a"/>
    <op name="bitrev" code="1"/> <op name="popcount" code="2"/> <op name="find_msb" code="3"/>
  </family>
  <!--
    Mesa and applegpu take bit 26 for the rounding, but an M2 Max shows that it is the direction.
    A conversion from 8 bits has no rounding bit: see isa_instr_is_valid().
  -->
  <family size="6" fixed="0-6=0x3e, 15=1">
    <dest slot="d"/> <src slot="b"/>
    <field name="convert" bits="16 18-19 26" enum="convert"/>
    <field name="round" bits="17" enum="round"/>
    <op name="convert"/>
  </family>
  <family size="8 10" fixed="0-6=0x12">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/> <src slot="if_true"/> <src slot="if_false"/>
    <field name="icond" bits="61-63" enum="icond"/>
    <op name="icmpsel"/>
  </family>

  <!-- Floats -->

  <family size="4 6" opcode="0-5">
    <dest slot="d"/> <src slot="fa"/> <src slot="fb"/>
    <field name="saturate" bits="6"/>
    <op name="fadd" code="0x2a"/> <op name="fmul" code="0x1a"/>
  </family>
  <family size="6 8" fixed="0-5=0x3a">
    <dest slot="d"/> <src slot="fa"/> <src slot="fb"/> <src slot="fc"/>
    <field name="saturate" bits="6"/>
    <op name="ffma"/>
  </family>
  <family size="4 6" opcode="0-5">
    <dest slot="hd"/> <src slot="ha"/> <src slot="hb"/>
    <field name="saturate" bits="6"/>
    <op name="hadd" code="0x26"/> <op name="hmul" code="0x16"/>
  </family>
  <family size="6 8" fixed="0-5=0x36">
    <dest slot="hd"/> <src slot="ha"/> <src slot="hb"/> <src slot="hc"/>
    <field name="saturate" bits="6"/>
    <op name="hfma"/>
  </family>
  <family size="4 6" fixed="0-5=0x0a" opcode="28-33">
    <dest slot="d"/> <src slot="fa"/>
    <field name="saturate" bits="6"/>
    <op name="floor" code="0"/> <op name="ceil" code="16"/> <op name="trunc" code="32"/>
    <op name="rint" code="48"/>
    <op name="rcp" code="8"/> <op name="rsqrt" code="9"/> <op name="rsqrt_finite" code="1"/>
    <op name="log2" code="12"/> <op name="exp2" code="13"/>
    <op name="sin_fold" code="10"/> <op name="sin_ratio" code="14"/>
  </family>
  <family size="4 6" fixed="0-5=0x0a" opcode="28-33">
    <dest slot="d"/> <src slot="fa"/>
    <field name="saturate" bits="6"/> <field name="kill" bits="46"/>
    <op name="dfdx" code="4"/> <op name="dfdy" code="6"/>
  </family>
  <family size="8 10" fixed="0-6=0x02">
    <dest slot="d"/> <src slot="fa"/> <src slot="fb"/> <src slot="if_true"/> <src slot="if_false"/>
    <field name="fcond" bits="61-63" enum="fcond"/>
    <op name="fcmpsel"/>
  </family>

  <!-- Control flow. r0l counts the levels that a lane is switched off by. -->

  <family size="6" fixed="0-6=0x52" opcode="9-10">
    <src slot="a"/> <src slot="b"/>
    <field name="icond" bits="13-15 8" enum="icond"/>
    <field name="nest" bits="11-12"/> <field name="cache" bits="7"/>
    <op name="if_icmp" code="0"/> <op name="else_icmp" code="1"/> <op name="while_icmp" code="2"/>
  </family>
  <family size="6" fixed="0-6=0x42" opcode="9-10">
    <src slot="fa"/> <src slot="fb"/>
    <field name="fcond" bits="13-15 8" enum="fcond"/>
    <field name="nest" bits="11-12"/> <field name="cache" bits="7"/>
    <op name="if_fcmp" code="0"/> <op name="else_fcmp" code="1"/> <op name="while_fcmp" code="2"/>
  </family>
  <family size="6" fixed="0-6=0x52, 9-10=3">
    <field name="nest" bits="11-12"/> <field name="cache" bits="7"/>
    <op name="pop_exec"/>
  </family>
  <!-- The distance is in bytes, from the jump's own first byte. -->
  <family size="6" opcode="0-15">
    <field name="distance" bits="16-47" signed="true"/>
    <op name="jmp_any" code="0xc000"/> <op name="jmp_none" code="0xc020"/>
    <op name="call" code="0xc010"/>
  </family>
  <family size="2" opcode="0-6">
    <src format="reg32" v="zero 9-15"/>
    <op name="ret" code="0x14"/> <op name="call_indirect" code="0x04"/>
  </family>
  <family size="2" opcode="0-15">
    <op name="stop" code="0x88"/> <op name="trap" code="0x08"/> <op name="barrier" code="0x68"/>
  </family>
  <!-- It follows an indirect call, and jumps back to it. Zeros would otherwise decode as one. -->
  <family size="4" fixed="0-15=0, 23=1">
    <src format="signed" v="16-23"/>
    <op name="jmp_incomplete"/>
  </family>

  <!-- Across lanes: the whole SIMD group if `simd` is set, else each quad. -->

  <family size="8" tail="48" fixed="0-6=0x32">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <field name="icond" bits="61-63 47" enum="icond"/> <field name="simd" bits="48"/>
    <op name="icmp_ballot"/>
  </family>
  <family size="8" tail="48" fixed="0-6=0x22">
    <dest slot="d"/> <src slot="fa"/> <src slot="fb"/>
    <field name="fcond" bits="61-63 47" enum="fcond"/> <field name="simd" bits="48"/>
    <op name="fcmp_ballot"/>
  </family>
  <family size="6" fixed="0-6=0x6f">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <field name="shuffle" bits="38-39" enum="shuffle"/>
    <field name="simd" bits="26"/> <field name="rotate" bits="47"/>
    <op name="shuffle"/>
  </family>
  <!-- 8x8 matrices, with two elements of each operand in each lane. -->
  <family size="8" fixed="0-6=0x6f, 27=1, 63=1" opcode="26">
    <dest slot="d"/> <src slot="fa" abs="52" neg="53"/> <src slot="fb"/> <src slot="fc"/>
    <op name="matrix_hfma" code="0"/> <op name="matrix_ffma" code="1"/>
  </family>
  <!-- A scan is exclusive. -->
  <family size="6" fixed="0-6=0x6f, 15=1" opcode="30">
    <dest slot="d"/> <src slot="a"/>
    <field name="reduce" bits="28 38-40 47" enum="reduce"/> <field name="simd" bits="29"/>
    <op name="reduce" code="0"/> <op name="scan" code="1"/>
  </family>

  <!-- Memory. `slot` is the scoreboard slot that a wait names. -->

  <family size="2" fixed="0-7=0x38">
    <field name="slot" bits="8"/>
    <op name="wait"/>
  </family>
  <family size="2" fixed="0-7=0xf5">
    <field name="fence" bits="8-15" enum="fence"/>
    <op name="fence"/>
  </family>
  <family size="6 8" length="47" usual="long" fixed="26=1, 46=1" opcode="0-6">
    <data slot="data"/> <src slot="base"/> <src slot="index"/>
    <field name="format" bits="7-9 48" enum="format"/> <field name="mask" bits="52-55"/>
    <field name="shift" bits="42-43"/> <field name="slot" bits="30"/>
    <field name="coherent" bits="44-45"/>
    <op name="device_load" code="0x05" data="dest"/> <op name="device_store" code="0x45" data="src"/>
  </family>
  <!-- Mesa sets `coherent` to 1, or to 3 on chips with several clusters. -->
  <family size="8" fixed="0-5=0x15, 26=1, 31=1, 46=1">
    <dest format="optional32" v="10-15 40-41" t="47" s="47"/>
    <src format="reg32" v="48-55"/> <src slot="base"/> <src slot="index"/>
    <field name="atomic" bits="6-9" enum="atomic"/> <field name="slot" bits="30"/>
    <field name="coherent" bits="44-45"/>
    <op name="device_atomic"/>
  </family>
  <!-- Copies halves to the uniforms. -->
  <family size="6 8" length="47" usual="long" fixed="0-6=0x45, 7=1, 26-29=15">
    <src slot="data"/> <src slot="offset"/>
    <field name="mask" bits="52-55"/>
    <op name="uniform_store"/>
  </family>
  <family size="8" fixed="20=1" opcode="0-7">
    <src format="uniform_base" v="59-63"/> <src format="heap_offset" v="26-57" t="58"/>
    <field name="state" bits="8-14"/> <field name="slot" bits="16"/>
    <op name="texture_state_store" code="0xed"/> <op name="sampler_state_store" code="0xad"/>
  </family>
  <family size="6 8" usual="long" opcode="0-6">
    <data slot="local_data"/> <src slot="local_base"/> <src slot="local_index"/>
    <field name="format" bits="24-27" enum="format"/> <field name="mask" bits="36-39"/>
    <op name="local_load" code="0x69" data="dest"/> <op name="local_store" code="0x29" data="src"/>
  </family>
  <family size="10" fixed="0-5=0x19, 15=1, 36=1, 47=1">
    <dest format="optional32" v="9-14 60-61" t="38" s="8"/>
    <src format="reg32" v="64-71"/> <src slot="local_base"/> <src slot="local_index"/>
    <field name="atomic" bits="24-27" enum="atomic"/>
    <op name="local_atomic"/>
  </family>
  <family size="6 8" length="47" usual="long" fixed="26=1, 44-46=4, 36-38=0" opcode="0-7">
    <data slot="data"/> <src slot="offset"/>
    <field name="format" bits="8-9 50-51" enum="format"/> <field name="mask" bits="52-55"/>
    <field name="slot" bits="30"/>
    <op name="stack_load" code="0x35" data="dest"/> <op name="stack_store" code="0xb5" data="src"/>
  </family>
  <!-- In 32-bit words. -->
  <family size="6 8" length="47" usual="long" fixed="0-7=0xb5, 16=1, 26=1, 36-38=2">
    <src slot="offset" format="signed_offset"/>
    <op name="stack_adjust"/>
  </family>
  <family size="8" fixed="0-7=0x35, 16=1, 47=1, 49=1">
    <dest format="reg32" v="10-15 40-41"/>
    <field name="unknown" bits="8-9 26 36-38 44-46 50-55"/>
    <op name="stack_get_ptr"/>
  </family>
  <!--
    Copies between device and workgroup memory, for the whole SIMD group. The second operand is the
    first of three words, or of five for a rectangle. What they hold is not known.
  -->
  <family size="8" opcode="0-6">
    <src format="base" v="9-14" t="8"/> <src format="words" v="zero 16-19 36-39" t="25"/>
    <field name="rectangle" bits="47"/>
    <field name="unknown" bits="7 15 20-24 26-35 40-46"/> <field name="unknown_high" bits="48-63"/>
    <op name="async_load" code="0x25"/> <op name="async_store" code="0x65"/>
  </family>

  <!-- The helper program's -->

  <family size="8" fixed="0-7=0x75, 24=1, 26=1, 46-47=3, 52=1" opcode="16">
    <data format="reg32" v="10-15 40-41"/> <src format="imm" v="20-23 32-35 56-63"/>
    <op name="stack_unmap" code="0" data="dest"/> <op name="stack_map" code="1" data="src"/>
  </family>
  <family size="2" fixed="0-7=0x28">
    <src format="imm" v="8-15"/>
    <op name="doorbell"/>
  </family>
  <family size="4" fixed="0-15=0x20">
    <src format="imm" v="16-23"/>
    <op name="jmp_doorbell"/>
  </family>

  <!-- Vertices and fragments -->

  <family size="4" fixed="0-6=0x11, 31=1">
    <src format="reg32" v="9-14 24-25"/> <src format="imm_if_set" v="16-21 26-27" t="23"/>
    <field name="last" bits="7"/>
    <op name="st_var"/>
  </family>
  <family size="4" fixed="0-7=0x51, 31=1">
    <op name="no_var"/>
  </family>
  <!--
    0 channels is 4. `forward` hands the result straight to a texture_sample. `elide` does not wait
    for earlier instructions; Mesa's packer calls that one the forwarding bit.
  -->
  <family size="4 8" usual="long" fixed="0-7=0x21">
    <dest slot="varying"/> <src slot="coefficient"/> <src slot="sample_index"/>
    <field name="channels" bits="30-31"/> <field name="position" bits="48-49" enum="position"/>
    <field name="forward" bits="22"/> <field name="elide" bits="46"/> <field name="kill" bits="52"/>
    <op name="iter"/>
  </family>
  <family size="4 8" usual="long" fixed="0-7=0x61">
    <dest slot="varying"/> <src slot="coefficient"/> <src slot="sample_index"/>
    <src format="imm" v="24-29 60-61"/>
    <field name="channels" bits="30-31"/> <field name="position" bits="48-49" enum="position"/>
    <field name="forward" bits="22"/> <field name="elide" bits="46"/> <field name="kill" bits="52"/>
    <op name="iterproj"/>
  </family>
  <family size="4 8" usual="long" fixed="0-7=0xa1">
    <dest slot="varying"/> <src slot="coefficient"/>
    <field name="channels" bits="30-31"/>
    <op name="ldcf"/>
  </family>
  <family size="4" fixed="0-7=0xc1">
    <src slot="tested"/> <src format="imm_if_set" v="16-21 26-27" t="23"/>
    <op name="sample_mask"/>
  </family>
  <family size="4" fixed="0-7=0x41">
    <src slot="tested"/> <src format="depth_stencil" v="16-21 26-27" t="29"/>
    <field name="depth" bits="29"/> <field name="stencil" bits="30"/>
    <op name="zs_emit"/>
  </family>
  <family size="4" opcode="0-7">
    <src format="imm" v="8-23"/>
    <op name="pixel_wait" code="0x48"/> <op name="pixel_signal" code="0x58"/>
  </family>
  <family size="8" fixed="0-6=0x49, 35=1">
    <dest slot="local_data"/> <src slot="tile_samples"/> <src slot="tile_xy"/>
    <field name="format" bits="24-27" enum="format"/> <field name="mask" bits="36-39"/>
    <field name="offset" bits="28-34 40-41"/>
    <op name="ld_tile"/>
  </family>
  <family size="8" fixed="0-6=0x09">
    <src slot="local_data"/> <src slot="tile_samples"/> <src slot="tile_xy"/>
    <field name="format" bits="24-27" enum="format"/> <field name="mask" bits="36-39"/>
    <field name="offset" bits="28-34 40-41"/> <field name="explicit" bits="35"/>
    <op name="st_tile"/>
  </family>

  <!-- Textures and images -->

  <family size="8 12" fixed="45-46=3" opcode="0-7">
    <dest format="reg" v="9-14 72-73" s="8"/>
    <src format="coordinates" v="16-21 74-75" t="47" discard="22"/>
    <src format="lod" v="24-29 76-77" t="52-55"/>
    <src format="heap" v="64-68" t="39"/>
    <src format="texture" v="32-37 78-79" t="38-39"/>
    <src format="reg_if_set" v="56-61 92-93" t="62"/>
    <src format="compare_offset" v="80-85 94-95" t="23 91"/>
    <field name="dim" bits="40-42 71" enum="dim"/> <field name="mask" bits="48-51"/>
    <field name="lod" bits="52-55" enum="lod"/> <field name="gather" bits="87-89" enum="gather"/>
    <field name="compare" bits="23"/> <field name="has_offset" bits="91"/>
    <field name="query_lod" bits="31"/> <field name="sparse" bits="70"/>
    <field name="slot" bits="63"/> <field name="writable" bits="43"/>
    <field name="coherent" bits="44"/> <field name="kill" bits="69"/>
    <op name="texture_sample" code="0x31"/> <op name="texture_load" code="0x71"/>
  </family>
  <family size="6 8" fixed="0-7=0xf1, 23=1, 43=1, 46=1">
    <src slot="image_xy"/> <src format="imm_if_set" v="24-29 60-61" t="31"/>
    <src slot="image_heap"/> <src format="texture" v="32-37 62-63" t="38-39"/>
    <src slot="varying"/>
    <field name="dim" bits="40-42 55" enum="dim"/> <field name="coherent" bits="44-45"/>
    <op name="image_store"/>
  </family>
  <!-- Writes a tile, from the byte offset in the last source. -->
  <family size="10" fixed="0-7=0xb1, 15=1, 43=1, 46=1, 67=1">
    <src slot="image_xy"/> <src format="imm_if_set" v="24-29 60-61" t="31"/>
    <src slot="image_heap"/> <src format="texture" v="32-37 78-79" t="38-39"/>
    <src format="reg32" v="9-14 56-57"/>
    <field name="dim" bits="40-42 55" enum="dim"/>
    <field name="format" bits="8 64-66" enum="format"/> <field name="explicit" bits="23"/>
    <op name="block_store"/>
  </family>

  <!-- Seen in Apple's shaders or found by trial. They are decoded so that they can be named. -->

  <family size="2" opcode="0-15">
    <op name="barrier_of_four" code="0x78"/> <op name="unknown_000c" code="0xc"/>
    <op name="unknown_00e8" code="0xe8"/> <op name="unknown_101c" code="0x101c"/>
    <op name="unknown_62cc" code="0x62cc"/>
  </family>
  <family size="4" opcode="0-15">
    <op name="unknown_0051" code="0x51"/> <op name="unknown_00c0" code="0xc0"/>
  </family>
  <family size="6" opcode="0-15">
    <src format="imm" v="16-47"/>
    <op name="unknown_c030" code="0xc030"/> <op name="unknown_c040" code="0xc040"/>
  </family>
  <!-- Apple's compiler ends a pow(a, b) with it. c is the power of |a|. -->
  <family size="8" fixed="0-5=0x3a, 15=1, 52=1">
    <dest slot="d"/> <src slot="fa"/> <src slot="fb"/> <src slot="fc"/>
    <field name="saturate" bits="6"/>
    <op name="pow_fixup"/>
  </family>
  <!-- The first source is the mode: one that `convert` lacks, or a register that holds it. -->
  <family size="6" fixed="0-6=0x3e, 15=1" opcode="26">
    <dest slot="d"/> <src slot="a"/> <src slot="b"/>
    <op name="unknown_to_integer" code="0"/> <op name="unknown_to_float" code="1"/>
  </family>
  <family size="4" fixed="0-6=0x72, 15=1">
    <dest slot="d"/> <src format="imm" v="16-21 26-27"/>
    <op name="unknown_sr"/>
  </family>
  <family size="6" fixed="0-6=0x52, 9-10=3, 23=1">
    <field name="nest" bits="11-12"/> <field name="cache" bits="7"/>
    <op name="unknown_pop"/>
  </family>
  <family size="8" fixed="0-7=0x75, 47=1">
    <src format="reg32" v="10-15 40-41"/> <src format="imm" v="20-23 32-35 56-63"/>
    <field name="unknown" bits="8-9 16-19 24-31 36-39 42-46 48-55"/>
    <op name="unknown_map"/>
  </family>
</isa>
