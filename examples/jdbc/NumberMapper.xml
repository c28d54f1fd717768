<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mapper PUBLIC "-//mybatis.org//DTD Mapper 3.0//EN" "https://mybatis.org/dtd/mybatis-3-mapper.dtd">
<!-- The statements of MySql.java, for MyBatis. -->
<mapper namespace="example.NumberMapper">
  <insert id="addInvoice" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO invoice (tenant_id, issued_on) VALUES (#{tenantId}, #{issuedOn})
  </insert>

  <select id="invoiceNumber" resultType="string">
    SELECT number FROM invoice WHERE id = #{id}
  </select>

  <!-- Without flushCache a second call in a transaction gets the first one's number from the cache.
       Without affectData (MyBatis 3.5.12) a session that has only selected skips its commit. -->
  <select id="nextQuote" resultType="string" flushCache="true" useCache="false" affectData="true">
    SELECT next_number('quote', #{shopId}, #{day})
  </select>

  <select id="next" statementType="CALLABLE" resultType="long" flushCache="true" useCache="false" affectData="true">
    {call get_sequence_proc(#{key})}
  </select>
</mapper>
